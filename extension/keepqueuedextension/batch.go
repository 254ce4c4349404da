package keepqueuedextension

import "github.com/agentcol/agentcol/internal/otlpwire"

// batch is the body of one OTLP request.
type batch struct {
	// signal is traces, logs or metrics, and format is pb or json.
	signal, format string
	body           []byte
}

// len counts the records. JSON is not looked into, and counts as one.
func (b batch) len() int {
	if b.format != "pb" {
		return 1
	}
	return otlpwire.Count(b.body)
}

func (b batch) slice(from, to int) batch {
	if b.format == "pb" {
		b.body = otlpwire.Slice(b.body, from, to)
	}
	return b
}
