package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agentcol/agentcol/internal/model"
)

// idleTimeout is the one departure from the default configuration. A run whose client never ends it has
// its last status only after this much silence.
const idleTimeout = time.Second

// A collector is the real binary on an empty database.
type collector struct {
	otlp, api string // base URLs
	stop      func()
}

// startCollector tries again if another process takes a port between its choice and the collector's start.
func startCollector(ctx context.Context, binary string) (c *collector, err error) {
	for range 5 {
		c, err = launch(ctx, binary)
		if err == nil || !strings.Contains(err.Error(), "in use") {
			break
		}
	}
	return c, err
}

func launch(ctx context.Context, binary string) (*collector, error) {
	addresses, err := freeAddresses(4)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "conformance-db")
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, binary, "--db", filepath.Join(dir, "agentcol.db"),
		"--set=receivers.otlp.protocols.http.endpoint="+addresses[0],
		"--set=extensions.agent_ui.endpoint="+addresses[1],
		"--set=receivers.otlp.protocols.grpc.endpoint="+addresses[2],
		"--set=receivers.agent_event.endpoint="+addresses[3],
		"--set=exporters.sqlite.idle_timeout="+idleTimeout.String())
	output, err := cmd.StdoutPipe()
	if err == nil {
		cmd.Stderr = cmd.Stdout
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	stop := func() {
		_ = cmd.Process.Kill() // it may have ended already
		_ = cmd.Wait()
		_ = os.RemoveAll(dir)
	}
	var log strings.Builder
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(lines.Text(), "is ready") {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return &collector{"http://" + addresses[0], "http://" + addresses[1], stop}, nil
		}
		fmt.Fprintln(&log, lines.Text())
	}
	stop()
	return nil, fmt.Errorf("agentcol did not start:\n%s", log.String())
}

func freeAddresses(n int) (addresses []string, err error) {
	for range n {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer l.Close()
		addresses = append(addresses, l.Addr().String())
	}
	return addresses, nil
}

// send posts one export. Success means that it is stored.
func (c *collector) send(ctx context.Context, e export) error {
	_, err := call(ctx, http.MethodPost, c.otlp+e.Path, e.ContentType, e.body)
	return err
}

// A view is what agentcol shows of a story.
type view struct {
	runs     []model.RunDetail
	sessions []model.Session
}

// view waits for runs to end. One that is still running after a long time is left for the judge to report.
func (c *collector) view(ctx context.Context) (view, error) {
	running := func(r model.RunDetail) bool { return r.Status == model.RunRunning }
	for deadline := time.Now().Add(20 * idleTimeout); ; time.Sleep(idleTimeout / 4) {
		v, err := c.glance(ctx)
		if err != nil || !slices.ContainsFunc(v.runs, running) || time.Now().After(deadline) {
			return v, err
		}
	}
}

func (c *collector) glance(ctx context.Context) (v view, err error) {
	get := func(path string, into any) error {
		body, err := call(ctx, http.MethodGet, c.api+path, "", nil)
		if err != nil {
			return err
		}
		return json.Unmarshal(body, into)
	}
	err = errors.Join(get("/api/runs?order=asc&limit=1000", &v.runs), get("/api/sessions?limit=1000", &v.sessions))
	for i := range v.runs {
		err = errors.Join(err, get("/api/runs/"+url.PathEscape(v.runs[i].Ref), &v.runs[i]))
	}
	return v, err
}

func call(ctx context.Context, method, address, contentType string, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", contentType)
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	answer, err := io.ReadAll(res.Body)
	if err == nil && res.StatusCode != http.StatusOK {
		err = fmt.Errorf("agentcol answered %s %s with %s: %.200q", method, req.URL.Path, res.Status, answer)
	}
	return answer, err
}
