package event

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
)

var (
	// errShort means that the input ended inside a value.
	errShort  = errors.New("the event is cut off")
	errDepth  = fmt.Errorf("the event is nested more than %d deep", MaxDepth)
	errFields = fmt.Errorf("the event has more than %d fields", MaxFields)
)

// parser splits one JSON object into fields, in a single pass. The JSON
// libraries will not do: agents write NaN, lone surrogates and raw control
// characters, and nested values have to be rewritten in one spelling so that an
// event is the same however it was formatted.
type parser struct {
	in  []byte
	pos int
	// out holds the value being built.
	out []byte
	// unquoteNumbers turns nested strings that hold a number into numbers.
	unquoteNumbers bool
	// uncached keeps the parser from using compactItems.
	uncached bool
}

// object appends the fields of the object that starts in. Afterwards pos is at
// its end, or at the fault.
func (p *parser) object(in []byte, fields []field) ([]field, error) {
	p.in, p.pos = in, 1
	if p.peek() == '}' {
		p.pos++
		return fields, nil
	}
	for more := true; more; {
		if len(fields) == MaxFields {
			return fields, errFields
		}
		p.out = p.out[:0]
		if err := p.key(false); err != nil {
			return fields, err
		}
		f := newField(p.out)
		p.out = p.out[:0]
		err := p.fieldValue(&f)
		if err != nil {
			return fields, err
		}
		fields = append(fields, f)
		more, err = p.separator('}')
		if err != nil {
			return fields, err
		}
	}
	return fields, nil
}

func (p *parser) fieldValue(f *field) error {
	first := p.peek()
	if first == '"' {
		err := p.text(false)
		f.kind, f.text = kindString, string(p.out)
		return err
	}
	p.unquoteNumbers = f.rule == ruleUsage
	if err := p.value(1); err != nil {
		return err
	}
	switch p.out[0] {
	case '{', '[':
		f.kind, f.text = kindJSON, string(p.out)
	case '"':
		f.kind, f.text = kindString, string(p.out[1:len(p.out)-1])
	case 't':
		f.kind, f.n = kindBool, 1
	case 'f':
		f.kind = kindBool
	case 'n':
		f.kind = kindNull
	default:
		f.setNumber(p.out)
	}
	return nil
}

func (f *field) setNumber(literal []byte) {
	if n, err := strconv.ParseInt(string(literal), 10, 64); err == nil {
		f.kind, f.n, f.text = kindInt, n, ""
	} else {
		f.kind, f.text = kindNumber, string(literal)
	}
}

// peek skips white space and gives the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for ; p.pos < len(p.in); p.pos++ {
		if c := p.in[p.pos]; c > ' ' || (c != ' ' && c != '\n' && c != '\r' && c != '\t') {
			return c
		}
	}
	return 0
}

func (p *parser) expected(what string) error {
	if p.pos >= len(p.in) {
		return errShort
	}
	if c := p.in[p.pos]; (c == '}' || c == ']') && bytes.HasSuffix(bytes.TrimSpace(p.in[:p.pos]), []byte{','}) {
		return errors.New("invalid JSON: a comma before '" + string(c) + "'")
	}
	return errors.New("invalid JSON: expected " + what)
}

// key reads a name and its colon.
func (p *parser) key(quoted bool) error {
	if p.peek() != '"' {
		return p.expected("a field name in double quotes")
	}
	if err := p.text(quoted); err != nil {
		return err
	}
	if p.peek() != ':' {
		return p.expected("':' after a field name")
	}
	p.pos++
	return nil
}

// separator reads a comma or the closing bracket, and reports whether more follows.
func (p *parser) separator(closing byte) (bool, error) {
	c := p.peek()
	if c != ',' && c != closing {
		return false, p.expected("',' or '" + string(closing) + "'")
	}
	p.pos++
	return c == ',', nil
}

// value appends any value to out as compact JSON.
func (p *parser) value(depth int) error {
	switch c := p.peek(); c {
	case '"':
		start := len(p.out)
		if err := p.text(true); err != nil {
			return err
		}
		if inner := p.out[start+1 : len(p.out)-1]; p.unquoteNumbers && isNumber(inner) {
			p.out = append(p.out[:start], inner...)
		}
		return nil
	case '{':
		return p.container('{', '}', depth)
	case '[':
		return p.container('[', ']', depth)
	}
	return p.literal()
}

func (p *parser) container(opening, closing byte, depth int) error {
	if depth >= MaxDepth {
		return errDepth
	}
	p.pos++
	p.out = append(p.out, opening)
	more := p.peek() != closing
	if !more {
		p.pos++
	}
	list := items{start: p.pos}
	for more {
		var err error
		if opening == '{' {
			err = p.member(depth + 1)
		} else {
			err = p.item(&list, depth+1)
		}
		if err != nil {
			return err
		}
		more, err = p.separator(closing)
		if err != nil {
			return err
		}
		if more {
			p.out = append(p.out, ',')
		}
	}
	p.out = append(p.out, closing)
	return nil
}

func (p *parser) member(depth int) error {
	if err := p.key(true); err != nil {
		return err
	}
	p.out = append(p.out, ':')
	return p.value(depth)
}

// literal reads a number or a bare word. JSON has no NaN or Infinity, so they become strings.
func (p *parser) literal() error {
	end := p.pos
	for end < len(p.in) && isLiteralByte(p.in[end]) {
		end++
	}
	if end == len(p.in) {
		return errShort
	}
	word := p.in[p.pos:end]
	switch string(word) {
	case "NaN", "Infinity", "-Infinity":
		p.out = append(append(append(p.out, '"'), word...), '"')
	case "true", "false", "null":
		p.out = append(p.out, word...)
	default:
		if !isNumber(word) {
			return p.expected("a value")
		}
		p.out = append(p.out, word...)
	}
	p.pos = end
	return nil
}

func isLiteralByte(c byte) bool {
	return c-'0' < 10 || (c|0x20)-'a' < 26 || c == '.' || c == '-' || c == '+'
}

// isNumber reports whether s is exactly one JSON number.
func isNumber(s []byte) bool {
	i := 0
	digits := func() bool {
		start := i
		for i < len(s) && s[i]-'0' < 10 {
			i++
		}
		return i > start
	}
	skip := func(a, b byte) bool {
		ok := i < len(s) && (s[i] == a || s[i] == b)
		if ok {
			i++
		}
		return ok
	}
	skip('-', '-')
	if !skip('0', '0') && !digits() {
		return false
	}
	if skip('.', '.') && !digits() {
		return false
	}
	if skip('e', 'E') {
		skip('+', '-')
		if !digits() {
			return false
		}
	}
	return i == len(s)
}
