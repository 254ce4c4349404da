//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// project is an empty folder outside the checkout, into which a client is installed from files, never from a registry.
type project struct {
	t   *testing.T
	dir string
	env []string
}

func newProject(t *testing.T) *project { return &project{t: t, dir: t.TempDir()} }

func (p *project) run(command ...string) string {
	p.t.Helper()
	if !filepath.IsAbs(command[0]) {
		needTool(p.t, command[0])
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), p.env...)
	return mustRun(p.t, cmd)
}

func (p *project) copyIn(source string) {
	p.run("cp", filepath.Join(checkout(), "e2e/testdata/clients", source), ".")
}

// wantRecords runs one of the programs in testdata/clients, which all record the same run.
func (p *project) wantRecords(a *agentcol, command ...string) {
	p.t.Helper()
	p.env = append(p.env, "AGENTCOL_EVENTS_URL=http://"+a.Events)
	if out := p.run(command...); out != "" {
		p.t.Errorf("the program printed:\n%s", out)
	}
	run := gjson.Parse(a.Run("show", "--json"))
	for path, want := range map[string]string{
		"status": "completed", "agent": "support", "input": "Where is A-1?", "output": "Shipped.", "total_tokens": "100", "steps": "1",
		"attributes.version": "7", "attributes.task": "track", "attributes.tier": "gold", "labels.outcome": "good", "labels.score": "0.5",
	} {
		if got := run.Get(path).String(); got != want {
			p.t.Errorf("%s is %q, want %q", path, got, want)
		}
	}
}

func checkout() string {
	path, _ := filepath.Abs("..") // It fails only if the working folder is gone.
	return path
}

// built runs a target of dist.mk, and gives the one file that it made.
func built(t *testing.T, target ...string) string {
	t.Helper()
	dist := t.TempDir()
	runIn(t, "..", append([]string{"make", "DIST=" + dist, "VERSION=v1.2.3"}, target...)...)
	files, _ := filepath.Glob(dist + "/*")
	if len(files) != 1 || !strings.HasPrefix(filepath.Base(files[0]), "agentcol-1.2.3") {
		t.Fatalf("make left %v", files)
	}
	return files[0]
}

func pythonProject(t *testing.T, requirement string) (p *project, bin string) {
	p = newProject(t)
	bin = filepath.Join(p.dir, ".venv/bin")
	p.run("python3", "-m", "venv", ".venv")
	p.run(bin+"/pip", "install", "--quiet", requirement)
	p.copyIn("agent.py")
	if typed, _ := filepath.Glob(p.dir + "/.venv/lib/*/site-packages/agentcol/py.typed"); typed == nil {
		t.Error("the package is not marked as typed")
	}
	return p, bin
}

// A git URL gives only what is committed.
func TestInstall_PythonFromGit(t *testing.T) {
	p, bin := pythonProject(t, "git+file://"+checkout())
	p.wantRecords(startAgentcol(t), bin+"/python", "agent.py")
}

func TestInstall_TheWheelCarriesTheBinary(t *testing.T) {
	slow(t)
	p, bin := pythonProject(t, built(t, "wheels", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH))
	if out := p.run(bin+"/agentcol", "--version"); !strings.Contains(out, "v1.2.3") {
		t.Errorf("--version printed %q", out)
	}
	if out := p.run("grep", "-rl", "--include=THIRD_PARTY_LICENSES", "modernc.org/sqlite@", ".venv"); out == "" {
		t.Error("the binary's licences are missing")
	}
	a := newAgentcol(t)
	a.Launch(a.commandOf(bin+"/agentcol", a.PortArgs()...))
	p.wantRecords(a, bin+"/python", "agent.py")

	// The fixture must find the wheel's binary by itself.
	p.run(bin+"/pip", "install", "--quiet", "pytest")
	p.copyIn("test_agent.py")
	p.env = append(p.env, "AGENTCOL_BIN=", "PATH=")
	p.run(bin+"/pytest", "test_agent.py")
}

// Compiling for each platform would take minutes, so a file stands in for the binary.
func TestInstall_EachPlatformTakesItsWheel(t *testing.T) {
	machines := map[string][]string{
		"linux/amd64": {"manylinux2014_x86_64", "musllinux_1_1_x86_64"}, "linux/arm64": {"manylinux2014_aarch64", "musllinux_1_1_aarch64"},
		"darwin/amd64": {"macosx_13_0_x86_64"}, "darwin/arm64": {"macosx_15_0_arm64"},
		"windows/amd64": {"win_amd64"}, "windows/arm64": {"win_arm64"},
	}
	python, p := filepath.Join(checkout(), ".tools/python/bin/python"), newProject(t)
	needTool(t, python)
	for _, platform := range strings.Fields(regexp.MustCompile(`PLATFORMS \?= (.*)`).FindStringSubmatch(readFile(t, "../dist.mk"))[1]) {
		name := "agentcol"
		if strings.HasPrefix(platform, "windows") {
			name += ".exe"
		}
		files, wheels := filepath.Dir(writeTemp(t, name, platform)), t.TempDir()
		p.run("touch", files+"/THIRD_PARTY_LICENSES")
		p.env = []string{"AGENTCOL_WHEEL_PLATFORM=" + platform, "AGENTCOL_WHEEL_FILES=" + files}
		p.run("env", "-C", checkout(), python, "-m", "hatchling", "build", "--target=wheel", "--directory="+wheels)
		if machines[platform] == nil {
			t.Errorf("no machine is listed for %s", platform)
		}
		for _, machine := range machines[platform] {
			target := t.TempDir()
			p.run("python3", "-m", "pip", "install", "--quiet", "--no-index", "--find-links="+wheels, "--platform="+machine, "--only-binary=:all:", "--target="+target, "agentcol")
			if got := readFile(t, filepath.Join(target, "bin", name)); got != platform {
				t.Errorf("%s got the binary for %s", machine, got)
			}
		}
	}
}

func TestInstall_Npm(t *testing.T) {
	for name, source := range map[string]func(*testing.T) string{
		"package": func(t *testing.T) string { return built(t, "npm-package") },
		"git":     func(*testing.T) string { return "git+file://" + checkout() },
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.run("npm", "init", "--yes")
			p.run("npm", "install", "--no-audit", "--no-fund", source(t))
			p.copyIn("agent.mts")
			tsc := needTool(t, filepath.Join(checkout(), "web/node_modules/.bin/tsc"))
			p.run(tsc, "--strict", "--module", "nodenext", "--target", "es2022", "agent.mts")
			p.wantRecords(startAgentcol(t), "node", "agent.mjs")
		})
	}
}

func TestInstall_Go(t *testing.T) {
	const module = "github.com/agentcol/agentcol/client"
	for name, command := range map[string][]string{
		"clone": {"go", "mod", "edit", "-replace=" + module + "=" + checkout() + "/client"},
		"git":   {"go", "get", module + "@HEAD"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			// No proxy is asked, and git may read only the checkout.
			p.env = []string{
				"GOPROXY=off", "GOPRIVATE=github.com/agentcol/agentcol", "GOMODCACHE=" + t.TempDir(), "GOFLAGS=-modcacherw", "GIT_ALLOW_PROTOCOL=file",
				"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + checkout() + ".insteadOf", "GIT_CONFIG_VALUE_0=https://github.com/agentcol/agentcol",
			}
			p.copyIn("agent.go")
			p.run("go", "mod", "init", "example.com/agent")
			p.run(command...)
			p.run("go", "mod", "tidy")
			if modules := p.run("go", "list", "-m", "-f={{.Path}}", "all"); modules != "example.com/agent\n"+module+"\n" {
				t.Errorf("the modules are:\n%s", modules)
			}
			p.wantRecords(startAgentcol(t), "go", "run", ".")
		})
	}
}

func TestPackageVersion(t *testing.T) {
	for described, want := range map[string]string{
		"v1.2.3": "1.2.3", "v1.2.3-rc1": "1.2.3-rc1", "v1.2.3-4-g5d6e-dirty": "1.2.3+4.g5d6e.dirty", "5d6e": "0.0.0+5d6e", "dev": "0.0.0+dev",
	} {
		if got := runIn(t, "..", "sh", "scripts/package-version.sh", described); got != want+"\n" {
			t.Errorf("%s gave %q, want %s", described, got, want)
		}
	}
}
