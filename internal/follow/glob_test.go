package follow

import "testing"

func TestGlob_KnowsTheNamesOfRotations(t *testing.T) {
	for original, names := range map[string][]string{
		"logs/e.jsonl": {
			"e.jsonl.1", "e.jsonl.12.gz", "e.jsonl.gz", "e.jsonl.old", "e.jsonl-20270102", "e.jsonl-20270102-1798900000.gz", "e.jsonl-2027010215.backup",
			"e.jsonl.2027-01-02_15-04", "e.1.jsonl", "e-2027-01-02T15-04-05.000.jsonl.gz", "e.2027-01-02_15-04-05_123456.jsonl",
		},
		"": {"e.jsonl", "e-2.jsonl", "e2.jsonl", "e.12345.jsonl", "e.jsonl.bak", "e.jsonl.tmp", "e.log.1", "sub/e.jsonl.1"},
	} {
		for _, name := range names {
			if got := (glob{pattern: "*/e.jsonl"}).original("logs/" + name); got != original {
				t.Errorf("%s: got %q, want %q", name, got, original)
			}
		}
	}
}
