package agentuiextension

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/confmaptest"
	"go.opentelemetry.io/collector/extension"
	"go.opentelemetry.io/collector/extension/extensioncapabilities"
	"go.opentelemetry.io/collector/extension/extensiontest"
)

// Each section of the file but "full" is named for the error that it must give.
func TestConfig(t *testing.T) {
	file, err := confmaptest.LoadConf("testdata/config.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for name := range file.ToStringMap() {
		config := createDefaultConfig().(*Config)
		section, _ := file.Sub(name)
		if err := section.Unmarshal(config); err != nil {
			t.Fatal(err)
		}
		switch err := confmap.Validate(config); {
		case name != "full":
			if err == nil || !strings.Contains(err.Error(), name) {
				t.Errorf("got %v, want %q", err, name)
			}
		case err != nil || config.Server.NetAddr.Endpoint != "127.0.0.1:9000" || !config.RequireToken ||
			config.Diagnosis.Get().Model != "qwen3" || config.Playground.Get().Model != "my-agent":
			t.Errorf("got %+v, %v", config, err)
		}
	}
}

func start(t *testing.T, change func(*Config)) (extension.Extension, string, error) {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	free.Close()
	config := createDefaultConfig().(*Config)
	config.Server.NetAddr.Endpoint, config.Path = free.Addr().String(), filepath.Join(t.TempDir(), "test.db")
	change(config)
	ui, err := NewFactory().Create(t.Context(), extensiontest.NewNopSettings(NewFactory().Type()), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := ui.Shutdown(t.Context()); err != nil {
			t.Error(err)
		}
	})
	return ui, "http://" + free.Addr().String(), ui.Start(t.Context(), componenttest.NewNopHost())
}

func TestStart_NeedsATokenWhereOneIsAskedFor(t *testing.T) {
	for why, change := range map[string]func(*Config){
		"other machines": func(c *Config) { c.Server.NetAddr.Endpoint = ":0" },
		"require_token":  func(c *Config) { c.RequireToken = true },
	} {
		if _, _, err := start(t, change); err == nil || !strings.Contains(err.Error(), why) || !strings.Contains(err.Error(), "agentcol token create") {
			t.Errorf("%s: got %v", why, err)
		}
	}

	const token = "long enough to be a token"
	_, url, err := start(t, func(c *Config) { c.RequireToken, c.AdminToken = true, token+"\n" })
	if err != nil {
		t.Fatal(err)
	}
	for header, want := range map[string]int{"": http.StatusUnauthorized, "Bearer " + token: http.StatusOK} {
		request, _ := http.NewRequest(http.MethodGet, url+"/api/tokens", nil)
		request.Header.Set("Authorization", header)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("%q: got %d, want %d", header, response.StatusCode, want)
		}
	}
}

func TestStream_OutlastsTheTimeoutsButNotShutdown(t *testing.T) {
	ui, url, err := start(t, func(c *Config) { c.Server.WriteTimeout, c.Server.ReadTimeout = time.Second, time.Second })
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.Get(url + "/api/stream")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	stream := bufio.NewReader(response.Body)
	// The second event is the heartbeat, which comes long after both timeouts.
	for range 2 {
		if _, err := stream.ReadString('}'); err != nil {
			t.Fatal(err)
		}
	}
	if err := ui.Shutdown(t.Context()); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadAll(stream); err != nil {
		t.Errorf("the stream did not end cleanly: %v", err)
	}
}

func TestUpload_RefusesMoreThanTheLimit(t *testing.T) {
	ui, url, err := start(t, func(c *Config) { c.Server.MaxRequestBodySize = 100 })
	if err == nil {
		err = ui.(extensioncapabilities.ConfigSnapshotWatcher).NotifyConfigSnapshot(t.Context(), extensioncapabilities.NewConfigSnapshot(confmap.New(), nil))
	}
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.Post(url+"/api/import", "", strings.NewReader(strings.Repeat(`{"run_id":"r","type":"tool_call"}`+"\n", 10)))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusRequestEntityTooLarge || !strings.Contains(string(body), "max_request_body_size") {
		t.Errorf("got %d %s", response.StatusCode, body)
	}
}
