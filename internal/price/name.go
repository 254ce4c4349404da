package price

import (
	"regexp"
	"strings"
)

// fold evens out the spellings of a version: claude-haiku-4.5 is claude-haiku-4-5.
func fold(name string) string {
	return folder.Replace(strings.ToLower(strings.TrimSpace(name)))
}

var (
	folder = strings.NewReplacer(".", "-", "@", "-")
	// packaging is what a host adds to a name: Bedrock's region, vendor and
	// revision, and Claude Code's mark for a long context window.
	packaging = regexp.MustCompile(`^((us|eu|apac|jp|au|global|us-gov)-)?(anthropic|amazon|openai)-|-v\d+:\d+$|\[1m\]$`)
	// snapshot is a suffix that picks a release of a model and not another
	// model. Words such as -mini or -pro are never cut.
	snapshot = regexp.MustCompile(`-(20\d{6}|20\d\d-\d\d-\d\d|latest|00\d|0|v1)$`)
)

// spellings lists the names under which a model may be priced, most exact first.
func spellings(model string) []string {
	whole := fold(model)
	last := whole[strings.LastIndexByte(whole, '/')+1:]
	bare := packaging.ReplaceAllString(last, "")
	return []string{whole, last, bare, snapshot.ReplaceAllString(bare, "")}
}
