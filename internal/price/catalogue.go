package price

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

var (
	//go:embed data/prices.json
	builtinPrices string
	// builtinSupplement has models that builtinPrices lacks.
	//go:embed data/supplement.json
	builtinSupplement string
	// builtinFactors maps seller/model to what each tier or region multiplies token rates by.
	//go:embed data/factors.json
	builtinFactors string

	// A test reads the built-in lists strictly, so they have no errors to report here.
	builtin = sync.OnceValue(func() (all catalogue) {
		for _, text := range []string{builtinPrices, builtinSupplement} {
			c, _ := parseCatalogue(text, gjson.Get(text, "date").Str, false)
			all = append(all, c...)
		}
		return all
	})
)

// A catalogue is a price list in the format of genai-prices. Its strings are
// slices of the list's text, and each part of it is parsed when first needed.
type catalogue []*provider

type provider struct {
	id string
	// isName, isURL and makes recognise the provider by its name, its API's address and its own models.
	isName, isURL, makes matcher
	// resells lists the providers whose standard prices hold for the models that this one does not list.
	resells []string
	models  func() ([]*model, error)
}

type model struct {
	id, date string
	// short is the id, folded and without its path.
	short    string
	isName   matcher
	schedule func() (*schedule, error)
}

// parseCatalogue reads a list of providers, or an object with one. If strict is
// set, it parses every part at once, so that none can fail later.
func parseCatalogue(text, date string, strict bool) (catalogue, error) {
	list := gjson.Parse(text)
	if list.IsObject() {
		list = list.Get("providers")
	}
	if !list.IsArray() {
		return nil, errors.New("it is not a list of providers, as in the data.json of genai-prices")
	}
	var c catalogue
	for i, doc := range list.Array() {
		p, err := parseProvider(doc, date, strict)
		if err != nil {
			return nil, fmt.Errorf("provider %s: %w", cmp.Or(p.id, fmt.Sprint(i+1)), err)
		}
		c = append(c, p)
	}
	return c, nil
}

func parseProvider(doc gjson.Result, date string, strict bool) (*provider, error) {
	fields, clauses := doc.Map(), clauseReader{eager: strict}
	optional := func(key string) matcher {
		if fields[key].Type == gjson.Null {
			return never
		}
		return clauses.read(fields[key], 0)
	}
	p := &provider{id: strings.ToLower(fields["id"].Str), isName: optional("provider_match"), makes: optional("model_match"), isURL: never}
	if pattern := fields["api_pattern"].Str; pattern != "" {
		p.isURL = clauses.pattern("^(?:" + pattern + ")")
	}
	for _, id := range fields["fallback_model_providers"].Array() {
		p.resells = append(p.resells, id.Str)
	}
	models := fields["models"]
	p.models = sync.OnceValues(func() ([]*model, error) { return parseModels(models, date, strict) })
	switch {
	case p.id == "" || !models.IsArray():
		return p, errors.New("it needs an id and a list of models")
	case strict && clauses.err == nil:
		_, err := p.models()
		return p, err
	}
	return p, clauses.err
}

func parseModels(list gjson.Result, date string, strict bool) (models []*model, err error) {
	for _, doc := range list.Array() {
		clauses, raw := clauseReader{eager: strict}, doc.Raw
		m := &model{
			id: doc.Get("id").Str, date: date, isName: clauses.read(doc.Get("match"), 0),
			schedule: sync.OnceValues(func() (*schedule, error) { return parseSchedule(gjson.Parse(raw)) }),
		}
		m.short = fold(lastWord(m.id))
		if strict {
			_, err = parseSchedule(doc)
		}
		err = cmp.Or(clauses.err, err)
		if err != nil {
			return nil, fmt.Errorf("model %s: %w", m.id, err)
		}
		models = append(models, m)
	}
	return models, nil
}

// find gives the first provider that passes a test, or "". A provider may be in a catalogue once for each list.
func (c catalogue) find(test func(*provider) bool) string {
	if i := slices.IndexFunc(c, test); i >= 0 {
		return c[i].id
	}
	return ""
}

// listed gives the first model in one provider's own lists that passes a test, or nil.
func (c catalogue) listed(id string, test func(*model) bool) *model {
	for _, p := range c {
		if p.id != id {
			continue
		}
		models, _ := p.models()
		if i := slices.IndexFunc(models, test); i >= 0 {
			return models[i]
		}
	}
	return nil
}

// sold gives the first model that a provider lists or resells that passes a test, or nil.
func (c catalogue) sold(id string, test func(*model) bool) (m *model, resold bool) {
	m = c.listed(id, test)
	if m != nil {
		return m, false
	}
	for _, p := range c {
		if p.id != id {
			continue
		}
		for _, maker := range p.resells {
			m = c.listed(maker, test)
			if m != nil {
				return m, true
			}
		}
	}
	return nil, false
}

// factorsOf gives what each tier and region multiplies a model's token rates by.
func factorsOf(seller, model string) map[string]float64 {
	factors := map[string]float64{}
	for key, value := range gjson.Get(builtinFactors, gjson.Escape(seller+"/"+model)).Map() {
		factors[key] = value.Num
	}
	return factors
}
