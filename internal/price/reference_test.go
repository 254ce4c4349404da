package price

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

// referenceUnits gives the unit of each of genai-prices' usage keys.
var referenceUnits = map[string]Unit{
	"input_tokens": Input, "output_tokens": Output, "cache_read_tokens": CacheRead, "cache_write_tokens": CacheWrite,
	"output_reasoning_tokens": Reasoning, "cache_write_1h_tokens": CacheWriteHour, "output_citation_tokens": Citations,
	"input_audio_tokens": InputAudio, "output_audio_tokens": OutputAudio, "cache_audio_read_tokens": CacheAudio,
	"input_image_tokens": InputImage, "output_image_tokens": OutputImage, "cache_image_read_tokens": CacheImage,
	"input_video_tokens": InputVideo, "output_video_tokens": OutputVideo, "web_searches": WebSearches, "storage_searches": FileSearches,
	"audio_seconds": AudioSeconds, "input_audio_seconds": AudioSeconds, "input_document_pages": Pages,
}

type referenceCall struct {
	Name  string             `json:"name"`
	Time  time.Time          `json:"time"`
	Usage map[string]float64 `json:"usage"`
	When  map[string]string  `json:"when"`
	USD   float64            `json:"usd"`
}

// differs says how our quote for a call differs from the reference's, or gives "". A difference is
// explained if we said that we do not know, or if the price depends on something that no client reports.
func (c *referenceCall) differs(list *List, provider string) (how string, explained bool) {
	call := Call{Time: c.Time, Tier: cmp.Or(c.When["service_tier"], c.When["processing"], c.When["speed"])}
	for key, n := range c.Usage {
		call.Counts[referenceUnits[key]] = n
	}
	tariff := list.Find(Names{Provider: provider, Request: c.Name})
	if tariff == nil {
		return c.Name + " is not found", false
	}
	q := tariff.Quote(&call)
	if q.Known && math.Abs(q.USD-c.USD) < 1e-9 {
		return "", false
	}
	how = fmt.Sprintf("%s at %s %v: $%v (%s), not $%v", c.Name, c.Time.Format(time.DateTime), c.When, q.USD, q.Bound, c.USD)
	return how, !q.Known && q.Bound != "" || len(c.When) > 0 && call.Tier == ""
}

// "make check-prices" runs this test with what scripts/prices/reference.py printed.
func TestBuiltin_AgreesWithThePythonPackage(t *testing.T) {
	path := os.Getenv("AGENTCOL_REFERENCE_PRICES")
	if path == "" {
		t.Skip("needs Python: run make check-prices")
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	list := Builtin()
	var models, agreed, calls int
	for line := range strings.Lines(string(text)) {
		var m struct {
			Provider string          `json:"provider"`
			Model    string          `json:"model"`
			Calls    []referenceCall `json:"calls"`
		}
		if err := json.Unmarshal([]byte(line), &m); err != nil || len(m.Calls) == 0 {
			t.Fatalf("%s has %d calls: %v", m.Model, len(m.Calls), err)
		}
		first := ""
		for _, c := range m.Calls {
			how, explained := c.differs(list, m.Provider)
			if how != "" && !explained {
				t.Errorf("%s: %s", m.Provider, how)
			}
			first = cmp.Or(first, how)
		}
		models, calls = models+1, calls+len(m.Calls)
		if first == "" {
			agreed++
		} else {
			t.Logf("%s: %s", m.Provider, first)
		}
	}
	t.Logf("%d of %d models agree in all their calls, of which there are %d", agreed, models, calls)
	if models == 0 || agreed*100 < models*97 {
		t.Error("97% must agree")
	}
}
