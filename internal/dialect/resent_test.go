package dialect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// An event's key is made of these hashes, so remembering messages must change none.
func FuzzResent(f *testing.F) {
	for _, text := range []string{
		`[@, {"role":"tool","tool_call_id":"1","content":"{\"a\":1}"} ,@]`, `[@,]`, `[@ @]`, `[@,5]`, `[[@]]`, `{"messages":[@]}`, `[@,{"role":}]`, `[@,{"a":1}]`, `[@]x`, "[@\u00a0]",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.Replace(text, "@", fmt.Sprintf(`{"role":"user","content":%q}`, strings.Repeat("word ", 500)), 3)
		valid := jsontext.Value(text).IsValid(lenient...)
		wantHash, wantOK := hashWhole(text)
		if hash, ok := hashDocument(text); isJSON(text) != valid || ok != wantOK || (ok && hash != wantHash) {
			t.Fatalf("remembering changes what %.100q is", text)
		}
		if doc := gjson.Parse(text); valid && encode(parseMessages(doc)...) != encode(parseEach(doc)...) {
			t.Fatalf("remembering changes the messages of %.100q", text)
		}
	})
}
