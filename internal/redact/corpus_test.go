package redact

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/pmetric/pmetricotlp"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"

	"github.com/agentcol/agentcol/internal/attr"
)

// cleanCapture returns a captured file before and after cleaning, as JSON values.
func cleanCapture(t *testing.T, r *Redactor, path string) (before, after any) {
	t.Helper()
	data, err := os.ReadFile(path)
	must := func(err error) {
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
	}
	must(err)
	var request interface {
		json.Marshaler
		json.Unmarshaler
		UnmarshalProto([]byte) error
	}
	var clean func()
	switch name := filepath.Base(path); {
	case strings.HasSuffix(name, ".jsonl"):
		events := "[" + string(bytes.ReplaceAll(bytes.TrimSpace(data), []byte("\n"), []byte(","))) + "]"
		must(json.Unmarshal([]byte(events), &before))
		must(json.Unmarshal([]byte(r.String(events)), &after))
		return before, after
	case strings.HasSuffix(name, ".db"):
		return nil, nil // the same events as a .jsonl capture
	case strings.Contains(name, ".traces."):
		req := ptraceotlp.NewExportRequest()
		request, clean = req, func() { r.Traces(req.Traces()) }
	case strings.Contains(name, ".logs."):
		req := plogotlp.NewExportRequest()
		request, clean = req, func() { r.Logs(req.Logs()) }
	default:
		req := pmetricotlp.NewExportRequest()
		request, clean = req, func() { r.Metrics(req.Metrics()) }
	}
	if strings.HasSuffix(path, ".pb") {
		must(request.UnmarshalProto(data))
	} else {
		must(request.UnmarshalJSON(data))
	}
	for _, v := range []*any{&before, &after} {
		text, err := request.MarshalJSON()
		must(err)
		must(json.Unmarshal(text, v))
		clean()
	}
	return before, after
}

// changes walks two values of one shape, into the JSON that strings hold, and reports where they differ.
func changes(path string, before, after any, report func(path string, before, after any)) {
	switch b := before.(type) {
	case map[string]any:
		if a, ok := after.(map[string]any); ok {
			if key, ok := b["key"].(string); ok {
				path += "/" + key
			}
			for k := range b {
				changes(path+"/"+k, b[k], a[k], report)
			}
			return
		}
	case []any:
		a, _ := after.([]any)
		if len(a) == len(b)+1 && a[len(b)].(map[string]any)["key"] == attr.Secrets {
			a = a[:len(b)]
		}
		if len(a) == len(b) {
			for i := range b {
				changes(path, b[i], a[i], report)
			}
			return
		}
	case string:
		var inB, inA any
		if a, ok := after.(string); ok && a != b && json.Unmarshal([]byte(b), &inB) == nil && json.Unmarshal([]byte(a), &inA) == nil {
			changes(path, inB, inA, report)
			return
		}
	}
	if !reflect.DeepEqual(before, after) {
		report(path, before, after)
	}
}

// TestCorpus holds what real clients sent to both halves of the promise: every
// secret goes, and nothing else changes but attr.Secrets and what is listed here.
func TestCorpus(t *testing.T) {
	truths, _ := filepath.Glob("../../../shared/corpus/*/expected.json")
	if len(truths) == 0 && os.Getenv("CI") == "" {
		t.Skip("the corpus is missing")
	}
	// Events are cleaned here as one payload, where a run_id is not exempt; Codex has an attribute named "key".
	alsoMasked := regexp.MustCompile(`^/run_id$|/attributes/key/value/`)
	r, removed := defaults(t), 0
	for _, path := range truths {
		var truth struct{ Secrets []string }
		if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &truth) != nil {
			t.Fatalf("cannot read %s", path)
		}
		// Gemini CLI also shows one of them shortened.
		secrets := regexp.MustCompile(strings.Join(truth.Secrets, "|") + `|sk-test-\w+\.\.\.\w+`)
		files, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "[0-9]*"))
		for _, file := range files {
			before, after := cleanCapture(t, r, file)
			if text, _ := json.Marshal(after); secrets.Match(text) {
				t.Errorf("%s: a secret survived", file)
			}
			changes("", before, after, func(path string, before, after any) {
				if text, ok := before.(string); ok && secrets.ReplaceAllString(text, Mask) == after {
					removed++
				} else if !alsoMasked.MatchString(path) {
					t.Errorf("%s %s:\n was %.300v\n now %.300v", file, path, before, after)
				}
			})
		}
	}
	if removed == 0 {
		t.Error("no secret was met")
	}
}
