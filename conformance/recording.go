package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/agentcol/agentcol/conformance/scripted"
)

// A recording is what one agent sent while it played the story, and what it was billed.
// On disk it is a folder: recording.json, and each export in a file that `agentcol import` reads.
type recording struct {
	Bill    scripted.Bill `json:"bill"`
	Exports []export      `json:"exports"`
}

// An export is one OTLP request.
type export struct {
	File        string `json:"file"`
	Path        string `json:"path"`
	ContentType string `json:"content_type"`
	body        []byte
}

func (e export) signal() string { return path.Base(e.Path) }
func (e export) isJSON() bool   { return strings.Contains(e.ContentType, "json") }

func (r recording) save(dir string) error {
	index, err := json.MarshalIndent(r, "", " ")
	err = errors.Join(err, os.WriteFile(filepath.Join(dir, "recording.json"), index, 0o644))
	for _, e := range r.Exports {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, e.File), e.body, 0o644))
	}
	return err
}

func loadRecording(dir string) (r recording, err error) {
	index, err := os.ReadFile(filepath.Join(dir, "recording.json"))
	if err != nil {
		return r, err
	}
	if err := json.Unmarshal(index, &r); err != nil {
		return r, fmt.Errorf("%s: %w", dir, err)
	}
	for i, e := range r.Exports {
		r.Exports[i].body, err = os.ReadFile(filepath.Join(dir, e.File))
		if err != nil {
			return r, err
		}
	}
	return r, nil
}

// A recorder stands between an agent and agentcol. It passes each request on unchanged, and keeps a copy.
type recorder struct {
	proxy *httputil.ReverseProxy

	mu      sync.Mutex
	exports []export
	faults  []error
}

func newRecorder(target string) (*recorder, error) {
	to, err := url.Parse(target)
	r := &recorder{proxy: &httputil.ReverseProxy{Rewrite: func(p *httputil.ProxyRequest) { p.SetURL(to) }}}
	r.proxy.ModifyResponse = func(res *http.Response) error {
		if res.StatusCode != http.StatusOK {
			r.faults = append(r.faults, fmt.Errorf("agentcol answered %s %s with %s", res.Request.Method, res.Request.URL.Path, res.Status))
		}
		return nil
	}
	return r, err
}

func (r *recorder) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.keep(req); err != nil {
		r.faults = append(r.faults, fmt.Errorf("recording %s: %w", req.URL.Path, err))
	}
	r.proxy.ServeHTTP(w, req)
}

func (r *recorder) keep(req *http.Request) error {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return err
	}
	req.Body = io.NopCloser(bytes.NewReader(body))
	if req.Header.Get("Content-Encoding") == "gzip" {
		body, err = gunzip(body)
		if err != nil {
			return err
		}
	}
	e := export{Path: req.URL.Path, ContentType: req.Header.Get("Content-Type"), body: body}
	format := "pb"
	if e.isJSON() {
		format = "json"
	}
	e.File = fmt.Sprintf("%03d.%s.%s", len(r.exports)+1, e.signal(), format)
	r.exports = append(r.exports, e)
	return nil
}

func gunzip(packed []byte) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}

func (r *recorder) result() ([]export, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.exports, errors.Join(r.faults...)
}
