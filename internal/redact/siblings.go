package redact

import (
	"math"
	"slices"
	"strings"
)

// In data, what makes a value secret may stand beside it and not above it. JSON text and attributes share these rules.

// A need is what a member's value takes from the other members of its map.
type need uint8

const (
	needsNothing need = iota
	// needsName is the value in {"name": "DB_PASSWORD", "value": "…"}.
	needsName
	// needsKind is the data of a Kubernetes Secret, or the rows in {"columns": […], "data": […]}.
	needsKind
	needsColumns
	// needsProgram is the arguments in {"command": "mysql", "args": […]}.
	needsProgram
	// needsDescriber is the token in {"token": "…", "logprob": -0.5}.
	needsDescriber
)

var (
	programFields  = words("command cmd program executable")
	argumentFields = words("args argv")
	columnFields   = words("columns cols header headers fields")
)

func needOf(key string) need {
	switch {
	case strings.Contains(key, "."): // flattened, so its siblings are not the map's other members
		return needsNothing
	case describersOf(key) != nil:
		return needsDescriber
	case isValueField(key):
		return needsName
	case secretFields.has(key):
		return needsKind
	case key == "rows":
		return needsColumns
	case argumentFields.has(key):
		return needsProgram
	}
	return needsNothing
}

// siblings is what the members of a map say of each other.
type siblings struct {
	read     bool
	class    class
	isSecret bool
	// keyDescribed and tokenDescribed are set by a member that is among the describers of each.
	keyDescribed, tokenDescribed bool
	column                       column
	program                      *program
}

// see takes a member that is a string or true, or the nth string of one that is a list, from 1.
func (sb *siblings) see(c *cleaner, key, text string, nth int) {
	sb.keyDescribed = sb.keyDescribed || keyDescribers.has(key)
	sb.tokenDescribed = sb.tokenDescribed || tokenDescribers.has(key)
	switch {
	case !isName(text):
	case text == "true" && (key == "secret" || slices.Contains(secretFlags, strings.ToLower(key))):
		sb.class = max(sb.class, holder)
	case nth > 0 && columnFields.has(key):
		sb.column.see(nth, c.classOf(text))
	case nth <= 1 && programFields.has(key):
		sb.program = findProgram("", text)
	case key == "kind":
		sb.isSecret = text == "Secret"
	case nth > 0 || !isNamingField(key):
	case text == "SecureString", strings.Contains(text, "/secrets/") && (key == "id" || key == "name"):
		sb.class = max(sb.class, certain)
	case !only(text, keyChar|plusSlash) && mentionsPassword(text): // a selector, or what a field is called on a page
		sb.class = max(sb.class, certain)
	default:
		sb.class = max(sb.class, c.classOf(text))
	}
}

// A column is the first of a table that is headed by a secret's name. Its number is from 1, and 0 if there is none.
type column struct {
	number uint8
	class  class
}

// see takes the class of the nth heading.
func (col *column) see(nth int, cl class) {
	if col.number == 0 && nth <= math.MaxUint8 && cl >= likely {
		*col = column{uint8(nth), cl}
	}
}

// isName reports whether text is short and whole, so that it can name something.
func isName(text string) bool {
	return text != "" && len(text) <= 2*maxKeyLen && !strings.Contains(text, Mask) && !strings.Contains(text, cutOpen)
}

func mentionsPassword(text string) bool {
	var buf [2 * maxKeyLen]byte
	folded := view(fold(buf[:0], text))
	_, has := findPart(buf[:len(folded)])
	return has && !strings.Contains(folded, "secret")
}

// apply gives the place and class of a member's value, which is text if it is a string.
func (sb *siblings) apply(key *keyInfo, at place, cl class, text string) (place, class) {
	switch {
	case cl == allowed:
	case key.needs == needsDescriber:
		if cl == key.class && (cl == vague && sb.keyDescribed || cl == likely && sb.tokenDescribed) {
			cl = faint
		}
	case key.needs == needsName && sb.class > allowed && (key.name != "text" || len(text) <= maxKeyLen || sb.class == custom):
		cl = max(cl, sb.class)
	case key.needs == needsKind && sb.isSecret:
		at.inherited = holder
	case key.needs == needsProgram:
		at.program = sb.program
	case key.needs != needsNothing:
		at.column = sb.column
	}
	return at, cl
}

// elements follows the elements of a list, which may be a command's words, a name and its value, or a table's rows.
type elements struct {
	at      place // of each element
	count   int
	command invocation
	// name is the last element, if it was a secret's name, and class its class.
	name  string
	class class
	// column is where this list holds a secret as a row, and heading where it names one.
	column, heading column
}

func newElements(at place) elements {
	e := elements{at: at.element(), command: invocation{program: at.program}}
	e.at.program, e.at.column = nil, column{}
	// A table's column is counted down to its rows: first the list of rows has it, then each row.
	if at.isRow {
		e.column = at.column
	} else {
		e.at.column = at.column
	}
	e.at.isRow = e.at.column.number != 0
	return e
}

// mask takes the next element, a string, and masks what the ones before it make a secret.
func (e *elements) mask(c *cleaner, text string, last bool) string {
	name, cl := e.name, e.class
	e.name, e.class = "", ordinary
	if !c.mask || len(text) > maxLine {
		return text
	}
	if cl > allowed {
		cl = classInList(name, cl, text)
	}
	if int(e.column.number) == e.count+1 {
		cl = max(cl, e.column.class)
	}
	w := e.command.next(text, last)
	if c.hides(text, cl) {
		return Mask
	}
	if start, end := w.in(text[w.offset:]); c.hides(text[w.offset+start:w.offset+end], w.class) {
		return text[:w.offset+start] + Mask + text[w.offset+end:]
	}
	if isName(text) && len(text) <= maxKeyLen && !strings.ContainsAny(text, "=:") {
		e.name, e.class = text, c.classOf(text)
		if e.count == 0 { // perhaps a pair, and no heading
			e.heading.see(1, min(e.class, likely))
		}
		e.heading.see(e.count+1, e.class)
	}
	return text
}

// passed follows each element, once it is cleaned.
func (e *elements) passed(c *cleaner, wasList bool) {
	if wasList && e.count == 0 && e.at.column.number == 0 && c.heading.number != 0 {
		e.at.column, e.at.isRow = c.heading, true
	}
	c.heading = column{}
	e.count++
}

func (c *cleaner) classOf(name string) class { return c.scanner.classes.of(c.Redactor, name) }

// hides reports whether a name of the class makes a secret of text, and counts it if so.
func (c *cleaner) hides(text string, cl class) bool {
	if !cl.hides(text) {
		return false
	}
	c.count(cl.kindOf(text), text)
	return true
}

// hidesNumber is hides for a number, in which the given rules are applied too.
func (c *cleaner) hidesNumber(text string, cl class, use rules) bool {
	if c.hides(text, cl) {
		return true
	}
	if !c.mask || use.pii == 0 && (!use.patterns || len(c.patterns) == 0) {
		return false
	}
	found := c.findSecrets(text, use)
	if len(found) > 0 {
		c.Masked[found[0].kind]++
	}
	return len(found) > 0
}
