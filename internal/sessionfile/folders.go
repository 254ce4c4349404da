package sessionfile

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Folder is a place where a coding agent keeps its sessions.
type Folder struct {
	Path string
	// Globs match the session files in it, and none of its settings or credentials.
	Globs []string
}

// Folders gives this user's folders, whether or not they exist, by the variables that the clients themselves read.
func Folders() ([]Folder, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil, fmt.Errorf("finding the coding agents' folders: %w", err)
	}
	// The user of several accounts may list a folder for each, as ccusage lets them.
	roots := func(variable string, usual ...string) []string {
		if list := strings.TrimSpace(os.Getenv(variable)); list != "" {
			return strings.Split(list, ",")
		}
		return usual
	}
	var folders []Folder
	add := func(root, name string, globs ...string) {
		path := filepath.Join(strings.TrimSpace(root), name)
		if !slices.ContainsFunc(folders, func(f Folder) bool { return f.Path == path }) {
			folders = append(folders, Folder{path, globs})
		}
	}
	config := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	for _, root := range roots("CLAUDE_CONFIG_DIR", filepath.Join(home, ".claude"), filepath.Join(config, "claude")) {
		add(root, "projects", "*/*.jsonl", "*/*/subagents/**/agent-*.jsonl", "*/*/subagents/model-calls/*.jsonl.record")
	}
	for _, root := range roots("CODEX_HOME", filepath.Join(home, ".codex")) {
		add(root, "sessions", "**/*.jsonl", "**/*.jsonl"+packed)
		add(root, "archived_sessions", "**/*.jsonl", "**/*.jsonl"+packed)
	}
	for _, root := range roots("GEMINI_CLI_HOME", home) {
		add(root, filepath.Join(".gemini", "tmp"), "*/chats/**/*.jsonl", "*/chats/**/*.json")
	}
	return folders, nil
}

// IsCompanion reports whether a file is one that Claude Code keeps beside a sub-agent's session, and that adds nothing to it.
func IsCompanion(path string) bool {
	matched, _ := filepath.Match("agent-*.meta.json", filepath.Base(path)) // The pattern is valid.
	return matched
}

// packed ends the names of the old sessions that Codex has compressed.
const packed = ".zst"

// LiveGlobs match the session files in all Folders that may yet grow.
func LiveGlobs() (globs []string, err error) {
	folders, err := Folders()
	for _, folder := range folders {
		// A folder's name may have characters that mean something in a glob.
		base := globMark.ReplaceAllString(filepath.ToSlash(folder.Path), "[$0]")
		for _, glob := range folder.Globs {
			if !strings.HasSuffix(glob, packed) {
				globs = append(globs, base+"/"+glob)
			}
		}
	}
	return globs, err
}

var globMark = regexp.MustCompile(`[*?[{]`)
