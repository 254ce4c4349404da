//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// A sharedCase is a small input with the values that must come of it.
type sharedCase struct {
	name, file string
	Why        string         `json:"why"`
	Expect     map[string]any `json:"expect"`
}

func sharedCases(t *testing.T) (cases []sharedCase) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(corpusDir(t), "..", "cases", "*.expected.json"))
	if len(paths) == 0 {
		t.Fatal("there are no cases beside the corpus")
	}
	for _, path := range paths {
		stem := strings.TrimSuffix(path, ".expected.json")
		c := sharedCase{name: filepath.Base(stem), file: stem + ".json"}
		if _, err := os.Stat(c.file); err != nil {
			c.file += "l"
		}
		data, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(data, &c)
		}
		if err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

// differences compares a database with what the case expects, as the cases' own check.py does.
func (c sharedCase) differences(a *agentcol) (wrong []string) {
	runs := runJSON[[]map[string]any](a, "runs")
	var shown []string
	for _, run := range runs {
		// Decoding and encoding again undoes any escapes that are not needed.
		text := new(strings.Builder)
		encoder := json.NewEncoder(text)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(runJSON[any](a, "show", run["ref"].(string))); err != nil {
			a.t.Fatal(err)
		}
		shown = append(shown, text.String())
	}
	for key, want := range c.Expect {
		switch key {
		case "present", "absent":
			for _, text := range want.([]any) {
				if strings.Contains(strings.Join(shown, ""), text.(string)) != (key == "present") {
					wrong = append(wrong, fmt.Sprintf("%q should be %s", text, key))
				}
			}
		case "show":
			for path, text := range want.(map[string]any) {
				if got := gjson.Get(strings.Join(shown, ""), path).Raw; !strings.Contains(got, text.(string)) {
					wrong = append(wrong, fmt.Sprintf("%s is %s, want %q in it", path, got, text))
				}
			}
		default:
			if got := fieldOfRuns(runs, key); !sameValue(got, want) {
				wrong = append(wrong, fmt.Sprintf("%s is %v, want %v", key, got, want))
			}
		}
	}
	return wrong
}

// fieldOfRuns sums a field if it is a number, and lists it if there are several runs.
func fieldOfRuns(runs []map[string]any, key string) any {
	if key == "runs" {
		return float64(len(runs))
	}
	var values []any
	sum, numeric := 0.0, false
	for _, run := range runs {
		values = append(values, run[key])
		if n, ok := run[key].(float64); ok {
			sum, numeric = sum+n, true
		}
	}
	switch {
	case numeric:
		return sum
	case len(values) == 1:
		return values[0]
	}
	return values
}

// sameValue allows a cost to be half a percent off.
func sameValue(got, want any) bool {
	x, gotNumber := got.(float64)
	y, wantNumber := want.(float64)
	return reflect.DeepEqual(got, want) || gotNumber && wantNumber && y != math.Trunc(y) && math.Abs(x-y) <= 0.005*y
}

func TestCases(t *testing.T) {
	for _, c := range sharedCases(t) {
		t.Run(c.name, func(t *testing.T) {
			a := newAgentcol(t)
			a.Run("import", c.file)
			if wrong := c.differences(a); len(wrong) > 0 {
				t.Errorf("%s\n%s", c.Why, strings.Join(wrong, "\n"))
			}
		})
	}
}
