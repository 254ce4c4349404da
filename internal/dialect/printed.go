package dialect

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// Some Python clients send a usage object as Python prints it. It holds only numbers and short words.

var (
	printedCall = regexp.MustCompile(`\b\w+\(`)
	printedName = regexp.MustCompile(`\b(\w+)=`)
	printedRest = strings.NewReplacer("'", `"`, ")", "}", "None", "null", "True", "true", "False", "false")
)

// maxPrinted is longer than any usage object.
const maxPrinted = 4096

// parsePrinted reads an object that is JSON, a dict, or a constructor with named arguments.
func parsePrinted(text string) gjson.Result {
	if doc := parse(text); doc.Exists() || len(text) > maxPrinted {
		return doc
	}
	if strings.Contains(text, "(") {
		text = printedName.ReplaceAllString(printedCall.ReplaceAllLiteralString(text, "{"), `"$1":`)
	}
	return parse(printedRest.Replace(text))
}

// printedArgument reads the last argument of a name, which must be a constructor itself.
func printedArgument(text, name string) gjson.Result {
	start := strings.LastIndex(text, " "+name+"=")
	if start < 0 {
		return gjson.Result{}
	}
	text = text[start+len(name)+2:]
	depth := 0
	for i := range min(len(text), maxPrinted) {
		switch text[i] {
		case '(':
			depth++
		case ')':
			depth--
			if depth <= 0 {
				return parsePrinted(text[:i+1])
			}
		}
	}
	return gjson.Result{}
}
