package agenteventreceiver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/confmaptest"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/receiver/receivertest"

	"github.com/agentcol/agentcol/internal/httpguard"
)

// sink stands for the pipeline. It keeps each span's attributes, with its name as "type".
type sink struct {
	mu     sync.Mutex
	events []map[string]any
	// before, if set, may hold up or refuse a batch.
	before func() error
}

func (s *sink) Capabilities() consumer.Capabilities { return consumer.Capabilities{} }

func (s *sink) ConsumeTraces(_ context.Context, traces ptrace.Traces) error {
	if s.before != nil {
		if err := s.before(); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, span := range traces.ResourceSpans().At(0).ScopeSpans().At(0).Spans().All() {
		e := span.Attributes().AsRaw()
		e["type"] = span.Name()
		s.events = append(s.events, e)
	}
	return nil
}

// values gives one field of every event so far.
func (s *sink) values(key string) (values []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.events {
		values = append(values, fmt.Sprint(e[key]))
	}
	return values
}

func (s *sink) types() string { return strings.Join(s.values("type"), " ") }

func TestConfig(t *testing.T) {
	conf, err := confmaptest.LoadConf("testdata/config.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"defaults": "<nil>", "files_only": "<nil>", "shared": "<nil>",
		"open": "set auth", "nothing": "set endpoint, files or both", "bad_glob": "not a valid glob", "home": "${env:HOME}", "misspelt": "invalid keys: file",
	} {
		config := createDefaultConfig()
		section, _ := conf.Sub(name)
		err = section.Unmarshal(config)
		if err == nil {
			err = confmap.Validate(config)
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
		if anyHost := slices.Contains(config.(*Config).hosts(), httpguard.AnyHost); err == nil && anyHost != (name == "shared") {
			t.Errorf("%s: any Host is allowed: %v", name, anyHost)
		}
	}
}

func TestStart_SaysWhatIsWrong(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	for want, change := range map[string]func(*Config){
		"endpoint: listen tcp " + taken.Addr().String(): func(c *Config) { c.Server.NetAddr.Endpoint = taken.Addr().String() },
		"storage: absent is not a storage extension": func(c *Config) {
			c.Server.NetAddr.Endpoint, c.Files, c.Storage = "", []string{"x"}, new(component.MustNewID("absent"))
		},
	} {
		factory, config := NewFactory(), createDefaultConfig().(*Config)
		change(config)
		r, _ := factory.CreateTraces(t.Context(), receivertest.NewNopSettings(factory.Type()), config, &sink{})
		if err := r.Start(t.Context(), componenttest.NewNopHost()); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		if err := errors.Join(r.Shutdown(t.Context()), r.Shutdown(t.Context())); err != nil {
			t.Error(err)
		}
	}
}
