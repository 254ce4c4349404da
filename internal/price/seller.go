package price

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
)

// Names is what a record says about a call's model and who served it. Any part may be empty.
type Names struct {
	Provider string
	// Server is a host or a base URL, and Port its port if that is given apart.
	Server string
	Port   int64
	// Request and Response are the model that was asked for, and the one that answered.
	Request, Response string
}

const (
	// gateway lists the most models, and stands in where their seller is unknown.
	gateway    = "openrouter"
	ollamaPort = 11434
)

// selfHosted servers run open models whose hosted prices do not apply.
var selfHosted = map[string]bool{
	"ollama": true, "ollama_chat": true, "vllm": true, "hosted_vllm": true,
	"lmstudio": true, "lm_studio": true, "llamacpp": true, "llamafile": true,
}

func (n *Names) isSelfHosted() bool {
	return selfHosted[family(n.Provider)] || selfHosted[prefix(n.Request)] || selfHosted[prefix(n.Response)] ||
		n.Port == ollamaPort || strings.Contains(n.Server, ":11434")
}

// models gives the names to look up, in order. Bedrock answers with a name that has lost its region.
func (n *Names) models() []string {
	names := []string{n.Response, n.Request}
	if bedrockID().MatchString(n.Request) {
		slices.Reverse(names)
	}
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

var (
	openAIRegion = lazy(`\b(us|eu|gov)\.api\.openai\.com\b`)
	vertexRegion = lazy(`\b[a-z]+-[a-z]+\d+-aiplatform\.googleapis\.com\b|\baiplatform\.[a-z]+\.rep\.googleapis\.com\b`)
)

// region gives the regional endpoint that the names show, as factorsOf calls it, or "".
func (n *Names) region() string {
	if found := openAIRegion().FindStringSubmatch(n.Server); found != nil {
		return found[1]
	}
	switch {
	case vertexRegion().MatchString(n.Server):
		return "regional"
	case strings.Contains(n.Request, "us-gov."):
		return "us-gov"
	}
	return ""
}

// isProtocol reports whether a provider's name is also given to calls that only use its SDK.
// Google's agent framework names Google whatever the model.
func isProtocol(id string) bool { return id == "openai" || id == "anthropic" || id == "google" }

// isMakerOnly reports whether a name that also holds another provider's means that other, as anthropic.vertex does.
func isMakerOnly(id string) bool { return id == "openai" || id == "anthropic" }

// named gives the provider that a client's name for one means, or "".
func (c catalogue) named(name string) string {
	word := family(name)
	switch {
	case name == "":
		return ""
	case word == "az" || strings.HasPrefix(word, "azure"):
		return "azure"
	case word == "gcp":
		return "google"
	}
	return cmp.Or(
		c.find(func(p *provider) bool { return !isMakerOnly(p.id) && (p.id == name || squash(p.id) == squash(word)) }),
		c.find(func(p *provider) bool { return !isMakerOnly(p.id) && p.isName(name) }),
		c.find(func(p *provider) bool { return p.id == word || p.isName(name) }),
	)
}

// serving gives the provider at an address, or "".
func (c catalogue) serving(server string) string {
	if server == "" {
		return ""
	}
	if !strings.Contains(server, "://") {
		server = "https://" + server
	}
	return c.find(func(p *provider) bool { return p.isURL(server) })
}

// search gives the built-in or file's tariff for the names, or nil. It tries the
// seller that they show, then the model's maker, then the gateway.
func (c catalogue) search(n *Names) *Tariff {
	models, named := n.models(), c.named(n.Provider)
	stated := c.serving(n.Server)
	if !isProtocol(named) {
		stated = cmp.Or(stated, named)
	}
	sellers := []string{stated}
	if slices.ContainsFunc(models, bedrockID().MatchString) {
		sellers = append(sellers, "aws")
	}
	sellers = append(sellers, c.named(prefix(n.Request)), c.named(prefix(n.Response)))
	seller := cmp.Or(sellers...)
	sellers = append(sellers, named)
	for _, name := range models {
		for _, stem := range stems(name) {
			sellers = append(sellers, c.find(func(p *provider) bool { return p.makes(stem) }))
		}
	}
	// These two also make models, such as for embeddings, whose names do not show it.
	sellers = append(sellers, "openai", "google", gateway)
	tests := modelTests(models)
	for i, id := range sellers {
		if slices.Index(sellers, id) < i {
			continue
		}
		t := c.tariff(id, tests)
		// A maker's free offer of an open model says nothing about who ran it.
		if t == nil || t.periods[0].isFree() && id != stated && id != named && id != gateway {
			continue
		}
		t.region = n.region()
		if id != seller && (seller != "" || id == gateway) {
			t.doubt = "the seller's price is not known, so this is that of " + id
		}
		return t
	}
	return nil
}

// modelTests gives the ways to recognise the named models in a list, most exact
// first: by the list's own rules, then by an id that differs only in its path and dots.
func modelTests(models []string) (tests []func(*model) bool) {
	for _, name := range models {
		for _, spelling := range spellings(name) {
			tests = append(tests, func(m *model) bool { return m.isName(spelling) })
		}
		for _, stem := range slices.Compact(stems(fold(name))[1:]) {
			tests = append(tests, func(m *model) bool { return m.short == stem })
		}
	}
	return tests
}

// tariff gives one seller's tariff for the model that the earliest test finds, or nil.
func (c catalogue) tariff(seller string, tests []func(*model) bool) *Tariff {
	for _, test := range tests {
		m, resold := c.sold(seller, test)
		if m == nil {
			continue
		}
		s, _ := m.schedule() // Every list has been read strictly before.
		t := &Tariff{Source: m.date, schedule: *s, seller: seller, model: m.id, factors: factorsOf(seller, m.id)}
		if resold {
			t.variants = nil
		} else if t.variants == nil {
			t.variants = c.variantsOf(seller, m.id, t.periods)
		}
		return t
	}
	return nil
}

// variantsOf gives the tiers that any list has for a model at the same standard
// prices, so that a file in a format without tiers does not hide the built-in ones.
func (c catalogue) variantsOf(seller, id string, periods []period) (variants []period) {
	c.listed(seller, func(m *model) bool {
		if m.id != id {
			return false
		}
		if s, _ := m.schedule(); reflect.DeepEqual(s.periods, periods) {
			variants = s.variants
		}
		return variants != nil
	})
	return variants
}
