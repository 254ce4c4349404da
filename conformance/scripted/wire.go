package scripted

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
)

// thought is what the model shows of its reasoning. It must never be taken for the answer.
const thought = "Let me work out what the customer needs."

func writeJSON(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, marshal(v))
}

func marshal(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err) // the script holds only plain values
	}
	return string(text)
}

// with copies o, with changes.
func with(o, changes object) object {
	o = maps.Clone(o)
	maps.Copy(o, changes)
	return o
}

// halves cuts text into the two pieces in which it is streamed.
func halves(text string) []string { return []string{text[:len(text)/2], text[len(text)/2:]} }

// events writes server-sent events.
type events struct {
	w    http.ResponseWriter
	sent int
}

func (e *events) data(text string) {
	fmt.Fprintf(e.w, "data: %s\n\n", text)
	_ = http.NewResponseController(e.w).Flush() // an agent that hangs up fails to finish the story
	e.sent++
}

// named writes an event whose name is also the type in its data.
func (e *events) named(name string, o object) {
	fmt.Fprintf(e.w, "event: %s\n", name)
	e.data(marshal(with(o, object{"type": name})))
}
