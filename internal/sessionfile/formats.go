package sessionfile

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/agentcol/agentcol/internal/dialect"
)

// HeadSize is how much of a file's start Detect should be given.
const HeadSize = 64 << 10

// A format is one kind of session file.
type format struct {
	// name is for people, and agent is what its runs are listed under.
	name, agent string
	// matches tells the format by one record, which may be cut off. The file has that name.
	matches func(record object, name string) bool
	// start gives what reads one file's records.
	start func(*Reader) func(object)
}

var formats = []*format{&atifFormat, &codexFormat, &geminiFormat, &claudeFormat}

// formatOf goes by the first record that tells, since a client may open its files with a kind that is new.
// An event of its user's own type may look like any record, so one of a listed type anywhere in head overrules that.
func formatOf(path string, head []byte) (found *format) {
	for rest := string(head); ; {
		rest = strings.TrimLeft(strings.TrimPrefix(rest, byteOrderMark), "[ \t\r\n\x00")
		record := value(rest).object()
		if dialect.IsEventType(record.word("type")) || found == nil && (record.has("run_id") || record.has("event_id")) {
			return nil
		}
		for _, f := range formats {
			if found == nil && f.matches(record, filepath.Base(path)) {
				found = f
			}
		}
		next := strings.Index(rest, "\n{")
		if next < 0 {
			return found
		}
		rest = rest[next:]
	}
}

// isName reports whether a type is fit to be shown: a word of a format, and no content.
var isName = regexp.MustCompile(`^[$A-Za-z][A-Za-z_./-]{0,62}[A-Za-z0-9]$`).MatchString

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// folderNames gives the names of the folders above a file, the nearest first, and then empty ones.
func folderNames(path string) (names [6]string) {
	path, _ = filepath.Abs(path) // With no working directory, there are none.
	for i := range names {
		path = filepath.Dir(path)
		names[i] = strings.Trim(filepath.Base(path), `./\`)
	}
	return names
}

// workIn notes the folder that the agent works in, which may be one of another system.
func (r *Reader) workIn(directory string) {
	if directory != "" {
		trimmed := strings.TrimRight(directory, `/\`)
		r.directory, r.project = directory, trimmed[strings.LastIndexAny(trimmed, `/\`)+1:]
	}
}
