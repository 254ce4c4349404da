package term_test

import (
	"strings"
	"testing"

	"github.com/agentcol/agentcol/internal/term"
)

func TestText_RemovesControlSequences(t *testing.T) {
	if got, want := term.Text("a\x1b[2J\u009b\u202eb\r\n\tc"), "a\ufffd[2J\ufffd\ufffdb\n\tc"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTable_AlignsWideCharacters(t *testing.T) {
	var out strings.Builder
	if err := term.Table(&out, []string{"CITY", ">N"}, [][]string{{"北京市", "7"}, {"a\nb", "120"}}); err != nil {
		t.Fatal(err)
	}
	if want := "CITY      N\n北京市    7\na b     120\n"; out.String() != want {
		t.Errorf("got\n%swant\n%s", out.String(), want)
	}
}

func TestDuration(t *testing.T) {
	for ms, want := range map[float64]string{0: "0ms", 0.2: "<1ms", 640: "640ms", 999.7: "1.0s", 59990: "1m 0s", 123000: "2m 3s", 5.4e6: "1h 30m"} {
		if got := term.Duration(ms); got != want {
			t.Errorf("Duration(%v) = %q, want %q", ms, got, want)
		}
	}
}
