//go:build e2e

package e2e

import (
	"debug/elf"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func runIn(t *testing.T, dir string, command ...string) string {
	t.Helper()
	cmd := exec.Command(needTool(t, command[0]), command[1:]...)
	cmd.Dir = dir
	return mustRun(t, cmd)
}

// assertInstalled runs a binary that has no checkout beside it.
func assertInstalled(t *testing.T, path string) {
	a := newAgentcol(t)
	a.Launch(a.commandOf(path, a.PortArgs()...))
	if status, script := fetch(http.DefaultClient, "http://"+a.UI+"/assets/app.js", ""); status != http.StatusOK || len(script) < 10_000 {
		t.Errorf("the web UI's script: got %d, with %d bytes", status, len(script))
	}
	assertMainJob(a, path)
}

func TestPackaging_FromAnArchive(t *testing.T) {
	slow(t)
	dist := t.TempDir()
	runIn(t, "..", "make", "dist", "DIST="+dist, "VERSION=v1.2.3", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	name := "agentcol_v1.2.3_" + runtime.GOOS + "_" + runtime.GOARCH
	if out := runIn(t, dist, "sha256sum", "--check", "SHA256SUMS"); out != name+".tar.gz: OK\n" {
		t.Errorf("sha256sum printed %q", out)
	}
	runIn(t, dist, "tar", "-xzf", name+".tar.gz")
	path := filepath.Join(dist, name, "agentcol")
	if out := runIn(t, dist, path, "--version"); !strings.Contains(out, "v1.2.3") {
		t.Errorf("--version printed %q", out)
	}
	for file, text := range map[string]string{"LICENSE": "Apache", "THIRD_PARTY_LICENSES": "modernc.org/sqlite@", "config/jaeger.yaml": "JAEGER_ENDPOINT"} {
		if !strings.Contains(readFile(t, filepath.Join(dist, name, file)), text) {
			t.Errorf("%s does not mention %s", file, text)
		}
	}
	if runtime.GOOS == "linux" {
		program, err := elf.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		defer program.Close()
		if program.Section(".interp") != nil {
			t.Error("the binary is not static")
		}
	}
	assertInstalled(t, path)
}

// A clone has only what is committed.
func TestPackaging_FromAClone(t *testing.T) {
	slow(t)
	checkout, _ := filepath.Abs("..")
	dir := t.TempDir()
	runIn(t, dir, "git", "clone", "--quiet", "--depth=1", "file://"+checkout, "clone")
	runIn(t, dir, "make", "-C", "clone", "build")
	runIn(t, dir, "mv", "clone/bin/agentcol", ".")
	runIn(t, dir, "rm", "-rf", "clone")
	assertInstalled(t, filepath.Join(dir, "agentcol"))
}

// There is no container engine here, so the next two tests run the files' commands outside one.
func TestPackaging_Dockerfile(t *testing.T) {
	var command []string
	if err := json.Unmarshal(regexp.MustCompile(`(?m)^CMD (.*)`).FindSubmatch([]byte(readFile(t, "../Dockerfile")))[1], &command); err != nil {
		t.Fatal(err)
	}
	a := newAgentcol(t)
	a.Env = []string{"AGENTCOL_INGEST_TOKEN=" + ingestToken, "AGENTCOL_ADMIN_TOKEN=" + adminToken}
	a.Start(command...)
	a.Run("health", "http://"+a.UI+"/healthz")
	if status, _ := a.attempt(`{"type":"x"}`); status != http.StatusUnauthorized {
		t.Errorf("an event with no token: got %d", status)
	}
}

func TestPackaging_Compose(t *testing.T) {
	cmd := exec.Command(needTool(t, "docker-compose"), "--file=../deploy/compose.yaml", "config", "--format=json")
	cmd.Env = append(os.Environ(), "AGENTCOL_INGEST_TOKEN="+ingestToken, "AGENTCOL_ADMIN_TOKEN="+adminToken)
	services := gjson.Get(mustRun(t, cmd), "services")
	if hosts := services.Get("@values.#.ports.#.host_ip|@flatten").Raw; hosts != `[`+strings.Repeat(`"127.0.0.1",`, 4)+`"127.0.0.1"]` {
		t.Errorf("the ports are published on %s", hosts)
	}

	j, a := withJaeger(t)
	j.Start()
	for name, value := range services.Get("agentcol.environment").Map() {
		a.Env = append(a.Env, name+"="+strings.Replace(value.Str, "jaeger:4317", j.otlp, 1))
	}
	var command []string
	for _, arg := range services.Get("agentcol.command").Array() {
		command = append(command, arg.Str)
	}
	a.Start(command...)
	if status, reply := postWith(t, "http://"+a.Events+"/v1/events", []byte(numberedCalls("r", 0, 3, 0)), "Authorization", "Bearer "+ingestToken); status != http.StatusOK {
		t.Fatalf("got %d %s", status, reply)
	}
	j.Await(3)
	if status, runs := fetch(http.DefaultClient, "http://"+a.UI+"/api/runs/r", adminToken); status != http.StatusOK || gjson.Get(runs, "llm_calls").Int() != 3 {
		t.Errorf("got %d %s", status, runs)
	}
}

func TestPackaging_SystemdUnit(t *testing.T) {
	unit := writeTemp(t, "agentcol.service", strings.ReplaceAll(readFile(t, "../deploy/systemd/agentcol.service"), "/usr/local/bin/agentcol", binary))
	// An unknown key is only a warning.
	if out := runIn(t, ".", "systemd-analyze", "verify", "--man=no", unit); strings.Contains(out, "agentcol.service") {
		t.Errorf("systemd-analyze verify:\n%s", out)
	}
	runIn(t, ".", "systemd-analyze", "security", "--offline=true", "--threshold=20", unit)
}
