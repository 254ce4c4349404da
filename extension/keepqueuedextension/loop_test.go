package keepqueuedextension

import "testing"

func TestReaches(t *testing.T) {
	for _, c := range []struct {
		target, listener string
		want             bool
	}{
		{"localhost:4317", "127.0.0.1:4317", true},
		{"http://127.0.0.1:4318/otlp", "0.0.0.0:4318", true},
		{"dns:///localhost:4317", ":4317", true},
		{"10.0.0.5:4317", "10.0.0.5:4317", true},
		{"localhost:14317", "127.0.0.1:4317", false},
		{"127.0.0.2:4317", "127.0.0.1:4317", false},
		{"jaeger:4317", "0.0.0.0:4317", false},
		{"localhost:4317", "10.0.0.5:4317", false},
		{"https://otlp.example.com", "", false},
	} {
		if got := reaches(c.target, c.listener); got != c.want {
			t.Errorf("reaches(%q, %q) = %t", c.target, c.listener, got)
		}
	}
}
