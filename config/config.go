// Package config holds the built-in configurations: default.yaml, which is
// complete, and overlays, which name what they build on under "extends".
//
// An overlay is merged as the Collector merges several --config flags: maps key
// by key, while a list or a value replaces the one beneath it.
package config

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/confmap"
)

// Scheme comes before a built-in configuration's name, as in builtin:jaeger.
const Scheme = "builtin"

// ExtendsKey is the top-level key that makes a file an overlay.
const ExtendsKey = "extends"

//go:embed *.yaml parts/*.yaml
var files embed.FS

// Names lists the configurations that run as they are.
func Names() []string {
	names, _ := fs.Glob(files, "*.yaml") // The pattern is valid.
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".yaml")
	}
	return names
}

// Load gives the whole of builtin:NAME, with its ${...} not yet expanded.
func Load(uri string) (*confmap.Conf, error) {
	var s stack
	if err := s.addBuiltin(uri); err != nil {
		return nil, err
	}
	return s.merge()
}

// Extend gives an overlay merged over all that it extends.
func Extend(overlay *confmap.Conf) (*confmap.Conf, error) {
	var s stack
	if err := s.add(layer{conf: overlay}); err != nil {
		return nil, err
	}
	return s.merge()
}

type layer struct {
	uri  string
	text []byte
	conf *confmap.Conf
}

// stack lists layers from the base up. One that several overlays extend is there once.
type stack []layer

func (s *stack) addBuiltin(uri string) error {
	if slices.ContainsFunc(*s, func(l layer) bool { return l.uri == uri }) {
		return nil
	}
	name, isBuiltin := strings.CutPrefix(uri, Scheme+":")
	text, err := files.ReadFile(name + ".yaml")
	if !isBuiltin || err != nil {
		return fmt.Errorf("%s is not one of the built-in configurations, which are %s:NAME for %s", uri, Scheme, strings.Join(Names(), ", "))
	}
	parsed, err := confmap.NewRetrievedFromYAML(text)
	if err != nil {
		return err
	}
	conf, err := parsed.AsConf()
	if err != nil {
		return err
	}
	return s.add(layer{uri, text, conf})
}

func (s *stack) add(l layer) error {
	var overlay struct {
		Extends []string `mapstructure:"extends"`
	}
	if err := l.conf.Unmarshal(&overlay, confmap.WithIgnoreUnused()); err != nil {
		return err
	}
	for _, base := range overlay.Extends {
		if err := s.addBuiltin(base); err != nil {
			return fmt.Errorf("%s: %w", ExtendsKey, err)
		}
	}
	*s = append(*s, l)
	return nil
}

func (s *stack) merge() (*confmap.Conf, error) {
	merged := confmap.New()
	for _, l := range *s {
		if err := merged.Merge(l.conf); err != nil {
			return nil, err
		}
	}
	merged.Delete(ExtendsKey)
	return merged, nil
}
