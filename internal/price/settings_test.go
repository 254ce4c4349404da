package price

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"
)

const providers = `[
{"id": "openai", "models": [{"id": "gpt-4o", "match": {"equals": "GPT-4o"}, "prices": {"input_mtok": 7}}]},
{"id": "acme", "model_match": {"regex": "^acme-(?!old)"}, "models": [
  {"id": "a", "match": {"and": [{"starts_with": "acme"}, {"ends_with": "1"}]}, "prices": {"input_mtok": 9, "thoughts_kcount": 1}}]}]`

func saved(t *testing.T, content string) Settings {
	t.Helper()
	path := filepath.Join(t.TempDir(), "prices.json")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Chtimes(path, wednesday, wednesday); err != nil {
		t.Fatal(err)
	}
	return Settings{File: path}
}

func TestFile_GoesBeforeTheBuiltInList(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(providers)
	for content, date := range map[string]string{
		providers: "2026-12-30", "\ufeff" + providers: "2026-12-30", utf16: "2026-12-30",
		`{"units": {}, "date": "2027-02-03", "providers": ` + providers + "}": "2027-02-03",
	} {
		list := mustList(t, saved(t, content))
		for model, want := range map[string]struct {
			usd           float64
			source, bound string
		}{
			"gpt-4o": {7, date, ""}, "azure/gpt-4o": {7, date, ""}, "acme-1": {9, date, "thoughts_kcount"}, "gpt-4o-mini": {0.15, BuiltinVersion().Date, ""},
		} {
			tariff := list.Find(Names{Request: model})
			if got := tariff.Quote(&Call{Counts: Counts{Input: 1e6}, Time: wednesday}); got.USD != want.usd || tariff.Source != want.source || !strings.HasSuffix(got.Bound, want.bound) {
				t.Errorf("%s: got %+v of %s, want %+v", model, got, tariff.Source, want)
			}
		}
		if got := sold(list, Names{Request: "acme-old1"}) + sold(list, Names{Request: "acme-2"}); got != "" {
			t.Errorf("a name that does not match got %s", got)
		}
	}
}

func TestFile_KeepsTheBuiltInTiersOfAnUnchangedPrice(t *testing.T) {
	for input, want := range map[string]float64{"0.1": 0.05, "0.3": 0.3} {
		const model = `[{"id": "p", "models": [{"id": "m", "match": {"equals": "m"}, "prices": {"input_mtok": %s}%s}]}]`
		file, _ := parseFile(fmt.Sprintf(model, input, ""), "")
		older, _ := parseFile(fmt.Sprintf(model, "0.1", `, "price_variants": [{"when": {"speed": "fast"}, "prices": {"input_mtok": 0.05}}]`), "")
		tariff := append(file, older...).search(&Names{Provider: "p", Request: "m"})
		if got := tariff.Quote(&Call{Counts: Counts{Input: 1e6}, Time: wednesday, Tier: "fast"}); got.USD != want {
			t.Errorf("at $%s: got %+v, want $%v", input, got, want)
		}
	}
}

func TestSettings_NeedNoFileOnceLoaded(t *testing.T) {
	s := saved(t, providers)
	s.Own = map[string]Price{"mine": {Input: 1, CacheRead: new(0.0)}}
	before := mustList(t, s).Version()
	s, err := s.Load()
	if err != nil || os.Remove(s.File) != nil {
		t.Fatal(err)
	}
	text, _ := json.Marshal(s)
	var restored Settings
	if err := json.Unmarshal(text, &restored); err != nil {
		t.Fatal(err)
	}
	list := mustList(t, restored)
	if got := list.Version(); got != before || sold(list, Names{Request: "acme-1"}) != "acme a" || !strings.HasPrefix(got.String(), "your own, then prices_file of 2026-12-30, then genai-prices") {
		t.Errorf("got %+v, want %+v", got, before)
	}
	for _, other := range []Settings{{}, {Own: s.Own}, {Content: s.Content}} {
		if other.Version().ID == before.ID {
			t.Errorf("%+v has the same version", other)
		}
	}
}

func TestFile_SaysWhatIsWrong(t *testing.T) {
	model := func(fields string) string { return `[{"id": "p", "models": [{"id": "m", ` + fields + `}]}]` }
	const match = `"match": {"equals": "m"}, `
	for want, content := range map[string]string{
		"is empty":                          " \n",
		"larger than 16 MiB":                strings.Repeat(" ", maxFileBytes) + "[]",
		"line 3 is not valid JSON":          "[\n{},\n]",
		"not a list of providers":           `{"gpt-4o": {"input": 1, "output": 2}}`,
		"provider 1: it needs an id":        `[{"models": []}]`,
		"provider p: model m: a match must": model(`"prices": {}`),
		"error parsing regexp":              model(`"match": {"regex": "("}, "prices": {}`),
		"nested more than":                  model(`"match": ` + strings.Repeat(`{"or": [`, 20) + strings.Repeat("]}", 20)),
		"prices must be an object":          model(match + `"price": {}`),
		"has no prices":                     model(match + `"prices": []`),
		"input_mtok: a price is a number":   model(match + `"prices": {"input_mtok": "1,5"}`),
		"output_mtok: a price is a number":  model(match + `"prices": {"output_mtok": {"base": 1, "tiers": [{"start": 5, "price": -1}]}}`),
		"start_date: parsing time":          model(match + `"prices": [{"constraint": {"start_date": "1/2/27"}, "prices": {}}]`),
		"weekday: this version":             model(match + `"prices": [{"constraint": {"weekday": 1}, "prices": {}}]`),
	} {
		if _, err := NewList(saved(t, content)); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "prices_file") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// A file that is accepted must never fail later, on the path of ingest.
func FuzzFile(f *testing.F) {
	f.Add(providers, "acme-1")
	f.Add(`[{"id":"p","models":[{"match":{"contains":""},"prices":[{"prices":{"input_mtok":{"base":1,"tiers":[{"start":1,"price":2}]}}},
		{"constraint":{"start_time":"01:00:00Z","end_time":"00:00:00Z"},"prices":{}}],"price_variants":[{"when":{"speed":"fast"},"prices":{"output_mtok":1}}]}]}]`, "p/m")
	f.Fuzz(func(t *testing.T, content, model string) {
		list, err := NewList(Settings{Content: content})
		if err != nil {
			return
		}
		if tariff := list.Find(Names{Request: model}); tariff != nil {
			if q := tariff.Quote(&Call{Counts: Counts{Input: 10, Output: 1}, Time: wednesday, Tier: "fast"}); !validPrice(q.USD) {
				t.Errorf("got %+v", q)
			}
		}
	})
}
