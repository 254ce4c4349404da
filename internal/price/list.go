package price

import (
	"fmt"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	cachedNames = 1024
	// maxNames is far above the length of a call's names together, and keeps the cache small.
	maxNames = 1024
)

// List finds tariffs: the user's own, then those in the user's file, then the
// built-in ones. It is safe for concurrent use.
type List struct {
	own     table[Tariff]
	file    catalogue
	version Version
	cache   *lru.Cache[Names, *Tariff]
}

// NewList makes a List. It reads the settings' file, unless they hold its content.
func NewList(s Settings) (*List, error) {
	s, err := s.Load()
	if err != nil {
		return nil, err
	}
	l := &List{own: table[Tariff]{}, version: s.Version()}
	l.cache, _ = lru.New[Names, *Tariff](cachedNames) // Fails only for a size below 1.
	for name, p := range s.Own {
		t, err := p.tariff()
		if err != nil {
			return nil, fmt.Errorf("prices::%s: %w", name, err)
		}
		l.own[fold(name)] = t
	}
	if s.Content != "" {
		l.file, err = parseFile(s.Content, s.Date)
		if err != nil {
			return nil, fmt.Errorf("prices_file %s: %w", s.File, err)
		}
	}
	return l, nil
}

// Builtin gives a List of the built-in prices alone.
func Builtin() *List {
	l, _ := NewList(Settings{}) // Empty settings cannot be wrong.
	return l
}

// Version says which prices the list has.
func (l *List) Version() Version { return l.version }

// Find gives a model's tariff, or nil if it is unknown.
func (l *List) Find(n Names) *Tariff {
	n.Server, _, _ = strings.Cut(n.Server, "?")
	if n.Request == "" && n.Response == "" || len(n.Provider)+len(n.Server)+len(n.Request)+len(n.Response) > maxNames {
		return nil
	}
	t, found := l.cache.Get(n)
	if !found {
		t = l.search(n.mapped(lower))
		// The names may be slices of a large text.
		l.cache.Add(n.mapped(strings.Clone), t)
	}
	return t
}

func (n *Names) mapped(f func(string) string) Names {
	return Names{Provider: f(n.Provider), Server: f(n.Server), Port: n.Port, Request: f(n.Request), Response: f(n.Response)}
}

func (l *List) search(n Names) *Tariff {
	for _, model := range n.models() {
		if t := l.own.find(n.Provider, model); t != nil {
			return t
		}
	}
	if n.isSelfHosted() {
		return nil
	}
	return slices.Concat(l.file, builtin()).search(&n)
}
