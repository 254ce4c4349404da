package redact

import "sync"

var byDefault = sync.OnceValue(func() *Redactor {
	r, _ := New(Options{Mask: true}) // Only extra keys and patterns can be invalid.
	return r
})

// Outgoing masks stored text that is about to leave, by the default rules. It changes nothing
// in redacted text, and keeps secrets at home when a database was filled with masking off.
func Outgoing(text string) string { return byDefault().String(text) }
