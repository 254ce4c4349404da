//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFollow_CrashesAndRotationNeitherLoseNorRepeat(t *testing.T) {
	for _, withStorage := range []bool{false, true} {
		t.Run(fmt.Sprint("storage=", withStorage), func(t *testing.T) {
			a, log := newAgentcol(t), filepath.Join(t.TempDir(), "events.jsonl")
			args := []string{"--set=receivers.agent_event.files=['" + log + "*']"}
			if withStorage {
				args = append(args, "--set=receivers.agent_event.storage=file_storage", "--set=extensions.file_storage.directory="+a.Dir,
					"--set=service.extensions=[http_guard, file_storage]")
			}
			// The lines are all alike, so only their place in a file tells them apart.
			written := int64(0)
			write := func(lines int) {
				file, err := os.OpenFile(log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
				if err != nil {
					t.Fatal(err)
				}
				defer file.Close()
				if _, err := file.WriteString(strings.Repeat(`{"type":"graph_node","run_id":"r","api_key":"blue-horse"}`+"\n", lines)); err != nil {
					t.Fatal(err)
				}
				written += int64(lines)
			}
			caughtUp := func() { eventually(t, "the lines to be stored", func() bool { return storedSteps(a) >= written }) }

			write(3)
			a.Start(args...)
			caughtUp()
			write(5000)
			eventually(t, "a first chunk", func() bool { return storedSteps(a) > 3 })
			a.Kill()
			write(2)
			if err := os.Rename(log, log+".1"); err != nil {
				t.Fatal(err)
			}
			write(4)
			a.Start(args...)
			caughtUp()
			a.Stop()
			if withStorage {
				// Only saved offsets can keep the deleted run from being read again.
				a.Run("delete", "r")
				written = 0
			}
			write(1)
			a.Start(args...)
			caughtUp()
			a.Stop()
			if got := storedSteps(a); got != written {
				t.Errorf("stored %d steps of %d", got, written)
			}
			a.AssertAbsent("blue-horse")
		})
	}
}
