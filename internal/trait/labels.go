package trait

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/model"
)

// MaxNote bounds a label's note, in bytes.
const MaxNote = 2000

// Evaluation is the name of the GenAI event that carries a score, and EvaluationName the attribute that each has.
const (
	Evaluation     = "gen_ai.evaluation.result"
	EvaluationName = "gen_ai.evaluation.name"
)

// Label is one setting of a label. An empty Value takes the label away.
type Label struct {
	Name, Value  string
	IsNumber     bool
	Note, Source string
	// At is in Unix nanoseconds, or 0 for the end of its record.
	At int64
}

func text(attrs pcommon.Map, key string) string {
	if value, ok := attrs.Get(key); ok {
		return value.AsString()
	}
	return ""
}

// LabelOfEvent reads a flat event of the type "label".
func LabelOfEvent(attrs pcommon.Map) []Label {
	value, ok := attrs.Get("value")
	if !ok {
		return nil
	}
	return newLabel(text(attrs, "name"), value, text(attrs, "note"), cmp.Or(text(attrs, "source"), "event"))
}

// LabelsOfEvaluation reads the attributes of an Evaluation. One that has both a
// score and a word for it gives NAME and NAME.label, but an outcome is always its word.
func LabelsOfEvaluation(attrs pcommon.Map) []Label {
	name := text(attrs, EvaluationName)
	if name == "" {
		return nil
	}
	note := text(attrs, "gen_ai.evaluation.explanation")
	score, hasScore := attrs.Get("gen_ai.evaluation.score.value")
	word, hasWord := attrs.Get("gen_ai.evaluation.score.label")
	hasWord = hasWord && word.AsString() != ""
	switch {
	case hasWord && (!hasScore || name == model.Outcome):
		return newLabel(name, word, note, "evaluation")
	case hasWord:
		return append(newLabel(name, score, note, "evaluation"), newLabel(name+".label", word, "", "evaluation")...)
	case hasScore:
		return newLabel(name, score, note, "evaluation")
	}
	return nil // The evaluation itself failed.
}

func newLabel(name string, value pcommon.Value, note, source string) []Label {
	l := Label{Name: printable(name), Value: Value(value.AsString()), Note: printable(note), Source: Value(source)}
	if l.Name == "" || len(l.Name) > MaxKey {
		return nil
	}
	if len(l.Note) > MaxNote {
		l.Note = strings.ToValidUTF8(l.Note[:MaxNote], "") + "…"
	}
	if number, ok := Number(l.Value); ok && value.Type() != pcommon.ValueTypeStr {
		l.Value, l.IsNumber = FormatNumber(number), true
	}
	return []Label{l}
}

// IsLabelName reports whether a condition could name a label so.
func IsLabelName(name string) bool {
	return strings.TrimSpace(name) != "" && len(name) <= MaxKey && !strings.ContainsAny(name, "=<>")
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d+)?$`)

// Number reads text that is a number as JSON writes one. Digits too many for a float64 to keep are an id, and no number.
func Number(text string) (number float64, ok bool) {
	if !jsonNumber.MatchString(text) {
		return 0, false
	}
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil
}

// FormatNumber gives each number its one spelling.
func FormatNumber(number float64) string {
	if size := math.Abs(number); size >= 1e15 || size != 0 && size < 1e-9 {
		return strconv.FormatFloat(number, 'g', -1, 64)
	}
	return strconv.FormatFloat(number+0, 'f', -1, 64) // Adding 0 takes the sign off -0.
}
