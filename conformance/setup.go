package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/agentcol/agentcol/conformance/scripted"
)

// A setup is one client, set up in one way: a folder agents/LANGUAGE/NAME with a setup.yaml.
type setup struct {
	Title string `yaml:"title"`
	// Package is the dependency whose version the table gives.
	Package string `yaml:"package"`
	// Note is what a user must know beyond the set-up's lines.
	Note string `yaml:"note"`
	// Pace slows the model, for a client whose spans depend on how long a call takes.
	Pace time.Duration `yaml:"pace"`
	// Env holds KEY=VALUE pairs that belong to the set-up. The documented endpoint in them is moved to the test's.
	Env              []string `yaml:"env"`
	scripted.Casting `yaml:",inline"`
	Gaps             []gap `yaml:"gaps"`

	name, dir string
	language  *language
}

// loadSetups reads the set-ups under root that have these names, or with no names, all.
func loadSetups(root string, names []string) ([]*setup, error) {
	var setups []*setup
	for _, l := range languages {
		files, _ := filepath.Glob(filepath.Join(root, l.dir, "*", "setup.yaml")) // the pattern is valid
		for _, file := range files {
			dir := filepath.Dir(file)
			s := &setup{name: filepath.Base(dir), dir: dir, language: l}
			if len(names) > 0 && !slices.Contains(names, s.name) {
				continue
			}
			if err := s.read(file); err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
			setups = append(setups, s)
		}
	}
	for _, name := range names {
		if !slices.ContainsFunc(setups, func(s *setup) bool { return s.name == name }) {
			return nil, fmt.Errorf("no set-up in %s is named %q", root, name)
		}
	}
	if len(setups) == 0 {
		return nil, fmt.Errorf("%s holds no set-up; run this from the repository's root", root)
	}
	return setups, nil
}

func (s *setup) read(file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(s); err != nil {
		return err
	}
	for turn := range s.Skips {
		if !slices.Contains(scripted.Turns, turn) {
			return fmt.Errorf("skips: the story has no turn %q", turn)
		}
	}
	for _, g := range s.Gaps {
		if err := g.validate(); err != nil {
			return fmt.Errorf("gaps: %w", err)
		}
	}
	return nil
}

// heading names the set-up in the docs, where some frameworks come in two languages.
func (s *setup) heading() string { return s.Title + " (" + s.language.title + ")" }
