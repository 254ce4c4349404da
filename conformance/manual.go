package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/conformance/scripted"
)

// docsMark ends each line of an agent that belongs to its set-up. A remark after it stays in the docs.
var docsMark = regexp.MustCompile(`^(.*?)(\s+(?:#|//)) docs(?::(.*))?$`)

// A manual writes the set-ups' part of the docs from the files that the suite runs.
type manual struct {
	strings.Builder
	err error
}

// updateSetups writes or checks the set-ups in the docs.
func updateSetups(file string, setups []*setup, write bool) error {
	var m manual
	m.block("sh", exports(commonEnv))
	var l *language
	for _, s := range setups {
		if s.language != l {
			l = s.language
			fmt.Fprintf(&m, "### %s\n\n", l.title)
			for _, file := range l.helpers {
				m.file(l, filepath.Join(s.dir, ".."), file)
			}
		}
		m.setup(s)
	}
	if m.err != nil {
		return m.err
	}
	return updateDocs(file, "set-ups", m.String(), write)
}

func (m *manual) setup(s *setup) {
	fmt.Fprintf(m, "#### %s\n\n", s.heading())
	if s.Note != "" {
		fmt.Fprintf(m, "%s\n\n", s.Note)
	}
	install, err := s.language.installLine(s.dir)
	m.err = errors.Join(m.err, err)
	m.block("sh", install+exports(s.Env))
	for _, file := range s.language.tracing {
		m.file(s.language, s.dir, file)
	}
	m.block(s.language.syntax, markedLines(m.read(filepath.Join(s.dir, s.language.agent))))

	var limits []string
	for _, g := range s.Gaps {
		limits = append(limits, fmt.Sprintf("- Not reported: %s. %s\n", g.label(), g.Why))
	}
	for _, turn := range scripted.Turns {
		if why := s.Skips[turn]; why != "" {
			limits = append(limits, fmt.Sprintf("- Not played: `%s`. %s\n", turn, why))
		}
	}
	if limits != nil {
		fmt.Fprintln(m, strings.Join(limits, ""))
	}
}

// file shows a whole file, if the set-up has it.
func (m *manual) file(l *language, dir, name string) {
	path := filepath.Join(dir, name)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return
	}
	syntax, comment := l.syntax, l.comment
	if filepath.Ext(name) == ".properties" {
		syntax, comment = "properties", "#"
	}
	m.block(syntax, fmt.Sprintf("%s %s\n%s", comment, filepath.Base(name), m.read(path)))
}

func (m *manual) read(path string) string {
	text, err := os.ReadFile(path)
	m.err = errors.Join(m.err, err)
	return string(text)
}

func (m *manual) block(syntax, code string) {
	if code != "" {
		fmt.Fprintf(m, "```%s\n%s```\n\n", syntax, code)
	}
}

func exports(env []string) string {
	if len(env) == 0 {
		return ""
	}
	return "export " + strings.Join(env, " ") + "\n"
}

// markedLines gives an agent's marked lines. Each is unindented, unless it is in the block that the one before opens.
func markedLines(source string) string {
	var code strings.Builder
	inBlock := false
	for line := range strings.SplitSeq(source, "\n") {
		match := docsMark.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		if inBlock {
			code.WriteString("    ")
		}
		code.WriteString(strings.TrimSpace(match[1]))
		if match[3] != "" {
			code.WriteString(match[2] + match[3])
		}
		code.WriteString("\n")
		inBlock = strings.HasSuffix(match[1], ":")
	}
	return code.String()
}

func pipLine(dir string) (string, error) {
	text, err := os.ReadFile(filepath.Join(dir, "requirements.in"))
	line := "pip install"
	for name := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n") {
		switch {
		case strings.HasPrefix(name, "#"):
		case strings.ContainsAny(name, "[<>"):
			line += " '" + name + "'"
		default:
			line += " " + name
		}
	}
	return line + "\n", err
}

func npmLine(dir string) (string, error) {
	text, err := os.ReadFile(filepath.Join(dir, "package.json"))
	if err != nil {
		return "", err
	}
	var manifest struct{ Dependencies map[string]string }
	err = json.Unmarshal(text, &manifest)
	line := "npm install"
	for _, name := range slices.Sorted(maps.Keys(manifest.Dependencies)) {
		line += " " + strings.TrimSuffix(name+"@"+manifest.Dependencies[name], "@*")
	}
	return line + "\n", err
}

func mavenLine(dir string) (string, error) {
	text, err := os.ReadFile(filepath.Join(dir, "pom.xml"))
	line := "# Depend on:"
	for _, match := range regexp.MustCompile(`<artifactId>(.+)</artifactId>\s*</dependency>`).FindAllSubmatch(text, -1) {
		line += " " + string(match[1])
	}
	return line + "\n", err
}
