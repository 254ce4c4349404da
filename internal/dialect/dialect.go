// Package dialect reads the attribute names of agent frameworks and writes
// those of package attr beside them.
//
// A record is labelled from its own content alone. One pass over its attributes
// sorts them into fields; the dialects that recognise the record add what takes
// more than a change of name; then every field that our vocabulary lacks is
// written. Labelling a record again changes nothing.
//
// A dialect is one file with one table, listed in dialects.
package dialect

import (
	"strings"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/price"
)

// Rules is the version of the rules that label and assemble records. Raise it
// in each release that gives stored records other figures.
const Rules = 2

// dialects are in order of precedence: where two give a fact, the earlier one's
// stands. GenAI's names come first, but its reader runs after all of these, so
// that a framework's own word for a kind of step counts for more than an operation.
var dialects = []*dialect{
	&genAI,
	&adk, &claudeCode, &codex, &geminiCLI, &genkit, &mastra, &agentFramework, &mlflow, &springAI, &strands, &voltAgent,
	// These trace other frameworks, and may share a span with one.
	&langfuse, &langSmith, &mcp, &openInference, &openLLMetry, &pydanticAI, &vercel,
}

// A dialect is one client's names, and the code for what takes more than a change of name.
type dialect struct {
	// aliases are names that mean a field on any record, the best first.
	aliases map[field][]string
	// lists are the prefixes of lists that come as numbered attributes.
	lists []flatList
	// ignored are names that would be misread by their spelling.
	ignored []string
	// inputs and outputs hold content that read restates under our names.
	inputs, outputs []field

	matches func(*Reader) bool
	read    func(*Reader)
}

// having matches the spans that have a field.
func having(f field) func(*Reader) bool {
	return func(r *Reader) bool { return r.has(f) }
}

// inScope matches the spans of one instrumentation.
func inScope(name string) func(*Reader) bool {
	return func(r *Reader) bool { return r.scope == name }
}

// Labeler holds the settings for labelling. It is safe for concurrent use.
type Labeler struct {
	sources map[string]source
	lists   []flatList
	readers []*dialect
	kinds   map[string]model.Kind
	prices  *price.List
}

// NewLabeler makes a Labeler from a Mapping that passed Check.
func NewLabeler(m Mapping, prices *price.List) *Labeler {
	l := &Labeler{sources: indexSources(), kinds: map[string]model.Kind{}, prices: prices}
	for _, d := range dialects {
		l.lists = append(l.lists, d.lists...)
		if d.read != nil {
			l.readers = append(l.readers, d)
		}
	}
	for fact, names := range m.Attributes {
		for _, name := range names {
			s := l.sources[name]
			s.mapped = mappable[fact]
			l.sources[name] = s
		}
	}
	for _, kind := range kinds {
		l.kinds[string(kind)] = kind
	}
	for word, kind := range m.Kinds {
		l.kinds[strings.ToLower(word)] = kind
	}
	return l
}

// indexSources gives what each known attribute name supplies.
func indexSources() map[string]source {
	index := map[string]source{}
	add := func(name string, s source) {
		if _, taken := index[name]; taken {
			panic("dialect: attribute declared twice: " + name)
		}
		index[name] = s
	}
	for f := field(1); int(f) < fieldCount(); f++ {
		add(f.name(), source{field: f, rank: rankOurs})
	}
	aliased := map[field]uint8{}
	for _, d := range dialects {
		for f, names := range d.aliases {
			for _, name := range names {
				add(name, source{field: f, rank: rankAlias + aliased[f]})
				aliased[f]++
			}
		}
		for _, name := range d.ignored {
			add(name, source{})
		}
	}
	return index
}
