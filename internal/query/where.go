package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/cause"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/trait"
)

// Field is a kind of thing that runs are selected and grouped by.
type Field string

// The fields. A run may have several values of model, tool, finding and issue.
const (
	Agent     Field = "agent"
	User      Field = "user"
	Session   Field = "session"
	Status    Field = "status"
	Model     Field = "model"
	Tool      Field = "tool"
	Finding   Field = "finding"
	Issue     Field = "issue"
	Label     Field = "label"
	Attribute Field = "attribute"
)

// PlainFields are those that a Key names with no Name.
var PlainFields = []Field{Agent, User, Session, Status, Model, Tool, Finding, Issue}

// Key is a Field, with the Name of a label or an attribute.
type Key struct {
	Field Field
	Name  string
}

// ParseKey reads a plain field, label.NAME, or an attribute's name, which may follow "attribute.".
func ParseKey(text string) (Key, error) {
	text = strings.TrimSpace(text)
	key := Key{Attribute, text}
	if field, name, dotted := strings.Cut(text, "."); dotted && (field == string(Label) || field == string(Attribute)) {
		key = Key{Field(field), name}
	}
	switch {
	case slices.Contains(PlainFields, Field(text)):
		return Key{Field: Field(text)}, nil
	case key.Name == "" || len(key.Name) > trait.MaxKey:
		return Key{}, fmt.Errorf("%w: a key is an attribute's name of 1 to %d bytes, label.NAME, or one of %v", ErrInvalid, trait.MaxKey, PlainFields)
	}
	return key, nil
}

// String gives what ParseKey reads as k.
func (k Key) String() string {
	if k.Name == "" {
		return string(k.Field)
	}
	if short, _ := ParseKey(k.Name); short == k && k.Name != "day" { // That is a key to group by.
		return k.Name
	}
	return string(k.Field) + "." + k.Name
}

// Op is how a Condition compares.
type Op string

// The comparisons. Those of order are for labels that are numbers.
const (
	Is      Op = "="
	IsNot   Op = "!="
	Below   Op = "<"
	AtMost  Op = "<="
	Above   Op = ">"
	AtLeast Op = ">="
)

// Condition is one part of a filter. With Is, some value of the run's Key is Value,
// or if that is empty, the run has none. IsNot holds for exactly the other runs.
type Condition struct {
	Key
	Op    Op
	Value string
}

func (c Condition) String() string { return c.Key.String() + string(c.Op) + c.Value }

// MaxConditions bounds a filter.
const MaxConditions = 64

// ParseWhere reads conditions such as "version=1.4", "label.outcome!=good" and "label.score<0.5".
func ParseWhere(texts ...string) ([]Condition, error) {
	if len(texts) > MaxConditions {
		return nil, fmt.Errorf("%w: a filter has at most %d conditions", ErrInvalid, MaxConditions)
	}
	var where []Condition
	for _, text := range texts {
		at := strings.IndexAny(text, "=<>")
		if at < 0 || strings.HasPrefix(text[at:], "==") || strings.HasPrefix(text[at:], "<>") {
			return nil, fmt.Errorf("%w: write the condition %q as KEY=VALUE or KEY!=VALUE", ErrInvalid, text)
		}
		end := at + 1
		if text[at] == '=' && strings.HasSuffix(text[:at], "!") {
			at--
		} else if text[at] != '=' && strings.HasPrefix(text[end:], "=") {
			end++
		}
		key, err := ParseKey(text[:at])
		if err != nil {
			return nil, err
		}
		c, err := NewCondition(key, Op(text[at:end]), strings.TrimSpace(text[end:]))
		if err != nil {
			return nil, err
		}
		where = append(where, c)
	}
	return where, nil
}

// NewCondition checks a condition, and gives it with its value as runs keep it.
func NewCondition(key Key, op Op, value string) (Condition, error) {
	c := Condition{key, op, value}
	_, isNumber := trait.Number(value)
	switch {
	case op != Is && op != IsNot && (key.Field != Label || !isNumber):
		return c, fmt.Errorf("%w: in %q, %s needs a label and a number, as in label.score%[3]s0.5", ErrInvalid, c, op)
	case key.Field == Status && !slices.Contains(model.RunStatuses, model.RunStatus(value)):
		return c, fmt.Errorf("%w: the status must be one of %v", ErrInvalid, model.RunStatuses)
	case key.Field == Finding && !isFinding(value):
		return c, fmt.Errorf("%w: %q is no finding's code, such as tool_error, nor error or warn", ErrInvalid, value)
	case key.Field == Issue && value != "" && len(value) != cause.IDLength:
		return c, fmt.Errorf("%w: a filter needs an issue's whole id, of %d characters", ErrInvalid, cause.IDLength)
	case key.Field == Label:
		c.Value = labelText(trait.Value(value))
	case key.Field == Attribute:
		c.Value = trait.Value(value)
	}
	return c, nil
}

func isFinding(value string) bool {
	return value == "" || model.Severities[value] != "" || value == string(model.SeverityError) || value == string(model.SeverityWarn)
}

// labelText makes 1.0 the same label as 1, whether it came as a number or as text.
func labelText(value string) string {
	if number, ok := trait.Number(value); ok {
		return trait.FormatNumber(number)
	}
	return value
}
