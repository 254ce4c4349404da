package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	xterm "golang.org/x/term"

	"github.com/agentcol/agentcol/internal/query"
)

// patience is how long work may take before its progress is shown.
const patience = 500 * time.Millisecond

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && xterm.IsTerminal(int(file.Fd()))
}

// showProgress draws a bar on a terminal once work has proved long, and elsewhere prints
// a line for each tenth. A total below 0 is unknown. Call end when the work is over.
func showProgress(w io.Writer, verb string) (progress query.Progress, end func()) {
	start, tenths := time.Now(), int64(0)
	var bar *progressbar.ProgressBar
	progress = func(done, total int64) {
		switch {
		case time.Since(start) < patience || (total >= 0 && done >= total):
		case isTerminal(w):
			if bar == nil {
				bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(w), progressbar.OptionSetDescription(verb),
					progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0))
			}
			_ = bar.Set64(done) // Only looks are at stake.
		case total > 0 && done*10/total > tenths:
			tenths = done * 10 / total
			fmt.Fprintf(w, "%s: %d%%\n", verb, 10*tenths)
		}
	}
	return progress, func() {
		if bar != nil {
			_ = bar.Clear()
		}
	}
}
