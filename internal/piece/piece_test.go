package piece_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/piece"
)

// shelf keeps pieces as a database does.
type shelf struct {
	ids   map[piece.Hash]int64
	texts []string
	bytes int
}

func (s *shelf) id(p *piece.Piece) int64 {
	if s.ids[p.Hash] == 0 {
		s.texts = append(s.texts, s.link(p.Text))
		s.ids[p.Hash] = int64(len(s.texts))
	}
	return s.ids[p.Hash]
}

func (s *shelf) link(t piece.Text) string {
	stored := t.Link(s.id)
	s.bytes += len(stored)
	return stored
}

// keep stores a document, and checks that it comes back the same.
func (s *shelf) keep(t *testing.T, doc string, shape piece.Shape) {
	t.Helper()
	if s.ids == nil {
		s.ids = map[piece.Hash]int64{}
	}
	var get func(int64) *piece.Piece
	get = func(id int64) *piece.Piece {
		p, _ := piece.Unlink(s.texts[id-1], get)
		return p
	}
	split := piece.Split(doc, shape)
	back, err := piece.Unlink(s.link(split), get)
	if err != nil || back.String() != doc || split.String() != doc {
		t.Fatalf("%v:\nsent %s\ngot  %s", err, doc, back)
	}
}

func quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text)
	return strings.TrimSpace(quoted.String())
}

func say(n int) string {
	return fmt.Sprintf("Message %d says \"é\".\n%s", n, strings.Repeat("word ", 60))
}

func TestSplit_KeepsAHistoryOnceHoweverItChanges(t *testing.T) {
	const calls = 300
	message := func(n int) string { return `{"role":"user","content":` + quote(say(n)) + `}` }
	list := func(items []string) string { return "[" + strings.Join(items, ", ") + "]" }
	for name, change := range map[string]func([]string) string{
		"growing":        func(all []string) string { return list(all) },
		"in a request":   func(all []string) string { return `{"model":"m","messages":` + list(all) + `}` },
		"in a state":     func(all []string) string { return `{"args":[{"messages":` + list(all) + `}]}` },
		"sliding":        func(all []string) string { return list(all[max(0, len(all)-100):]) },
		"a dated prompt": func(all []string) string { return list(slices.Concat([]string{message(-len(all))}, all)) },
		"a moving cache mark": func(all []string) string {
			return strings.TrimSuffix(list(all), "}]") + `,"cache_control":{"type":"ephemeral"}}]`
		},
	} {
		var s shelf
		var all []string
		for n := range calls {
			all = append(all, message(n))
			s.keep(t, `{"input":`+change(all)+`}`, piece.Attributes)
		}
		if distinct := calls * len(message(0)); s.bytes > 4*distinct {
			t.Errorf("%s: %d bytes of messages take %d", name, distinct, s.bytes)
		}
	}
}

func TestSplit_SharesTextBetweenForms(t *testing.T) {
	result := `{"order": ` + quote(say(1)) + `}`
	var s shelf
	s.keep(t, `{"result":`+result+`}`, piece.Values)
	s.keep(t, `{"input":[{"role":"tool","content":`+quote(result)+`}]}`, piece.Attributes)
	s.keep(t, `{"ours":[{"role":"tool","parts":[{"response":`+result+`}]}]}`, piece.Attributes)
	s.keep(t, `{"llm.input_messages.0.message.role":"tool","llm.input_messages.0.message.content":`+result+`,"n":1}`, piece.Attributes)
	if copies := strings.Count(strings.Join(s.texts, ""), "Message 1"); copies != 1 {
		t.Errorf("the result is kept %d times: %q", copies, s.texts)
	}
}

func TestUnlink_ReportsAMissingPiece(t *testing.T) {
	if _, err := piece.Unlink("{\"a\":\x017}", func(int64) *piece.Piece { return nil }); err == nil {
		t.Error("got no error")
	}
}

func FuzzSplit(f *testing.F) {
	for _, doc := range []string{
		`{"a.0.x":1,"a.0.y":"@","a.1.x":12,"b":[{"role":"@\u00e9\/"},{"result":{"k":"@"}}, 5,{"x":"@\u0001\u0000"}]}`,
		`{"a.0.x":12,"a.0.y":["@"],"@":"@\ud800"}`, `{"a.0.x":1}`, `{"a.0.x":12}`, `[[{"role":1},{"role":1}],{"a.1.":2}]`, `[{"role":"@"},{"role":"@"`,
	} {
		f.Add(doc)
	}
	f.Fuzz(func(t *testing.T, doc string) {
		for _, size := range []int{130, 20_000} {
			long := strings.Replace(doc, "@", strings.Repeat("x", size), 4)
			valid := piece.IsDocument(long)
			if piece.IsHistory(long) != valid {
				t.Fatalf("IsHistory and IsDocument differ on %q", doc)
			}
			for _, shape := range []piece.Shape{piece.Attributes, piece.Values, piece.Strings} {
				if valid {
					new(shelf).keep(t, long, shape)
				}
			}
		}
	})
}
