package price

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2"
	"github.com/tidwall/gjson"
)

// A matcher says whether a name, in lower case, is meant.
type matcher func(name string) bool

func never(string) bool { return false }

var comparisons = map[string]func(name, text string) bool{
	"equals":      func(name, text string) bool { return name == text },
	"starts_with": strings.HasPrefix,
	"ends_with":   strings.HasSuffix,
	"contains":    strings.Contains,
}

// maxClauseDepth is far above the 3 of any published clause.
const maxClauseDepth = 16

// A clauseReader reads the match clauses of a list, and keeps the first error.
type clauseReader struct {
	// eager compiles patterns at once, to find the bad ones. Otherwise they wait for their first use.
	eager bool
	err   error
}

func (c *clauseReader) fail(err error) matcher {
	if c.err == nil {
		c.err = err
	}
	return never
}

// read gives a matcher for a clause, such as {"or": [{"equals": "a"}, {"regex": "^b"}]}.
func (c *clauseReader) read(clause gjson.Result, depth int) matcher {
	if depth > maxClauseDepth {
		return c.fail(fmt.Errorf("a match is nested more than %d deep", maxClauseDepth))
	}
	for kind, operand := range clause.ForEach {
		switch compare := comparisons[kind.Str]; {
		case compare != nil && operand.Type == gjson.String:
			text := strings.ToLower(operand.Str)
			return func(name string) bool { return compare(name, text) }
		case kind.Str == "regex" && operand.Type == gjson.String:
			return c.pattern(operand.Str)
		case (kind.Str == "or" || kind.Str == "and") && operand.IsArray():
			var parts []matcher
			for _, part := range operand.Array() {
				parts = append(parts, c.read(part, depth+1))
			}
			// One true part decides an "or", and one false part an "and".
			decisive := kind.Str == "or"
			return func(name string) bool {
				return slices.ContainsFunc(parts, func(m matcher) bool { return m(name) == decisive }) == decisive
			}
		}
	}
	return c.fail(errors.New(`a match must be one of equals, starts_with, ends_with, contains, regex, or and and, such as {"equals": "my-model"}`))
}

// pattern uses regexp2, since the lists' patterns look ahead, which package regexp cannot.
func (c *clauseReader) pattern(text string) matcher {
	compiled := sync.OnceValues(func() (*regexp2.Regexp, error) {
		re, err := regexp2.Compile(text, regexp2.RE2)
		if err == nil {
			re.MatchTimeout = time.Second
		}
		return re, err
	})
	if c.eager {
		if _, err := compiled(); err != nil {
			return c.fail(err)
		}
	}
	return func(name string) bool {
		re, err := compiled()
		if err != nil {
			return false
		}
		found, _ := re.MatchString(name) // A pattern that runs out of time does not match.
		return found
	}
}
