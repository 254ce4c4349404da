package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/agentcol/agentcol/internal/engine"
	"github.com/agentcol/agentcol/internal/query"
	"github.com/agentcol/agentcol/internal/term"
)

// scratchFiles reads trace files as import does, masked, into databases that last as long as one command.
type scratchFiles struct {
	cmd    *cobra.Command
	source *configSource
	// stored, if not nil, is the user's database, whose prices and masking then apply.
	stored query.Database
	// rejected counts the lines that were left out.
	rejected int
	cleanups []func()
}

// load gives a new database with the files' runs, and names their bad lines on stderr.
func (s *scratchFiles) load(files []string) (query.Database, error) {
	ctx, stderr := s.cmd.Context(), s.cmd.ErrOrStderr()
	dir, err := os.MkdirTemp("", "agentcol-")
	if err != nil {
		return nil, err
	}
	address := filepath.Join(dir, "runs.db")
	db, err := engine.Open(address)
	s.cleanups = append(s.cleanups, func() {
		if db != nil {
			_ = db.Close() // Nothing in it is kept.
		}
		_ = os.RemoveAll(dir)
	})
	if err != nil {
		return nil, err
	}
	chain, err := s.source.chain(ctx, cmp.Or(s.stored, db))
	if err != nil {
		return nil, err
	}
	result, err := (&importJob{files: files, stdin: s.cmd.InOrStdin(), stderr: stderr}).store(ctx, db, address, chain, false)
	const shown = 5
	for i, r := range result.Rejected {
		if r.Line == 0 {
			return nil, fmt.Errorf("%s: %s", r.File, r.Error)
		}
		if i < shown {
			fmt.Fprintln(stderr, "agentcol: left out", term.Text(fmt.Sprintf("%s:%d: %s", r.File, r.Line, r.Error)))
		}
	}
	rejected := len(result.Rejected) + result.MoreRejected
	if rejected > shown {
		fmt.Fprintf(stderr, "agentcol: left out %d more\n", rejected-shown)
	}
	s.rejected += rejected
	return db, err
}

func (s *scratchFiles) close() {
	for _, cleanup := range s.cleanups {
		cleanup()
	}
}
