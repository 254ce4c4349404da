package event

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agentcol/agentcol/internal/history"
)

// Whatever items were met before, the cache must change nothing.
func FuzzItems(f *testing.F) {
	for _, item := range []string{
		`{"role": "user", "content": "S\u00e3o \/ \ud800"}`, `{"n": NaN, "tokens": "12"}`, `{"a":]`, `{"a":"}`, `{}`, `7`, "{\n}",
		`{"a":` + strings.Repeat("[", MaxDepth-4) + strings.Repeat("]", MaxDepth-4) + "}",
	} {
		f.Add(item, item+", "+item)
	}
	f.Fuzz(func(t *testing.T, earlier, later string) {
		var input strings.Builder
		for _, items := range []string{earlier, later, later} {
			list := fmt.Sprintf(`["%s", %s]`, strings.Repeat("x", history.Worthwhile), items)
			fmt.Fprintf(&input, `{"type":"t","timestamp":1e9,"input":%s,"usage":%[1]s,"deep":[[[[[[[[%[1]s]]]]]]]]}`+"\n", list)
		}
		plain := NewReader(strings.NewReader(input.String()))
		plain.parser.uncached = true
		want, wantRejected := readSpans(t, plain, &Batch{})
		got, rejected := readSpans(t, NewBytesReader([]byte(input.String())), &Batch{})
		if diff := cmp.Diff(asFields(want), asFields(got)) + cmp.Diff(wantRejected, rejected); diff != "" {
			t.Error(diff)
		}
	})
}

func BenchmarkHistories(b *testing.B) {
	const conversations = "../../../shared/conversations/"
	if _, err := os.Stat(conversations); err != nil {
		b.Skip(err)
	}
	for name, calls := range map[string][]string{"short": nil, "400 calls": {"400"}} {
		input, err := exec.Command("python3", append([]string{conversations + "expand.py", conversations + "airline.jsonl.gz", "events"}, calls...)...).Output()
		if err != nil {
			b.Fatal(err)
		}
		for way, newReader := range map[string]func() *Reader{
			"request": func() *Reader { return NewBytesReader(input) },
			"file":    func() *Reader { return NewReader(bytes.NewReader(input)) },
		} {
			b.Run(name+"/"+way, func(b *testing.B) {
				b.SetBytes(int64(len(input)))
				for b.Loop() {
					r := newReader()
					for _, err := r.Next(); !errors.Is(err, io.EOF); _, err = r.Next() {
						if err != nil {
							b.Fatal(err)
						}
					}
				}
			})
		}
	}
}
