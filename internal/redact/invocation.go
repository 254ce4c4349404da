package redact

import (
	"cmp"
	"strings"
)

// An invocation follows the words of a command, from a shell or a list, and tells which hold secrets.
type invocation struct {
	program   *program
	previous  string
	arguments int
	// expected describes the next word, if the last was an option that takes a secret.
	expected secretWord
	hasUser  bool
	// inProse is set once a word of a sentence is met, which may only name the command.
	inProse bool
	// readsPipe is set once the command is known to read a secret from its standard input.
	readsPipe bool
}

// A secretWord says what part of a word is to be judged as a secret.
type secretWord struct {
	class class
	// offset passes an option that the secret is attached to. The secret starts after the first of any separators.
	offset     int
	separators string
	// guess is set where no table says that a secret stands, so that the word must look like a password.
	guess bool
}

// in finds the secret in the text of a word, past its offset.
func (w secretWord) in(text string) (start, end int) {
	if w.separators != "" {
		start = strings.IndexAny(text, w.separators) + 1
		if start == 0 || hasAnyPrefix(text, "env:", "file:", "fd:") || only(text[:start-1], digit) || strings.HasPrefix(text[start:], "//") {
			return 0, 0
		}
	}
	end = len(text)
	if w.separators == ":" && start == end && vague.hides(text[:end-1]) { // a key as the user, and no password
		return 0, end - 1
	}
	if w.guess && !looksLikePassword(text[start:]) {
		return 0, 0
	}
	if at := strings.LastIndexByte(text, '@'); w.separators == "/" && at >= start { // scott/tiger@orcl
		end = at
	}
	if isPorts(text[start:end]) && w.separators == "" && w.offset == 0 {
		return 0, 0
	}
	return start, end
}

func isPorts(text string) bool {
	host, container, mapped := strings.Cut(text, ":")
	return only(host, digit|dot) && (len(host) <= 5 || mapped) && (!mapped || is(container, 0, digit))
}

func hasField(list, field string) bool {
	for f := range strings.FieldsSeq(list) {
		if f == field {
			return true
		}
	}
	return false
}

// next takes the next word, and says what in it is secret. last says that no word follows.
func (c *invocation) next(w string, last bool) secretWord {
	previous, expected := c.previous, c.expected
	c.previous, c.expected = w, secretWord{}
	switch {
	case expected.class != ordinary && !strings.HasPrefix(w, "-"):
		return expected
	case strings.HasPrefix(w, "-"), isWindowsOption(w):
		return c.option(w)
	}
	// After an option of a client, as in redis-cli -h mysql, a program's name is only that option's value.
	isValue := strings.HasPrefix(previous, "-") && c.program != nil && c.program.options+c.program.attached != "" && c.program.stdin == ""
	if p := findProgram(previous, w); p != nil && !isValue {
		*c = invocation{program: p, previous: w, readsPipe: c.readsPipe || p.stdin == "-"}
		return secretWord{}
	}
	if c.program == nil {
		c.hasUser = c.hasUser || isUserOption(previous)
		return guessAfter(previous, w)
	}
	c.arguments++
	c.inProse = c.inProse || proseWords[w]
	switch p := c.program; {
	case p.argument == anyArgument:
		return secretWord{class: vague}
	case p.argument == everyPair:
		return secretWord{class: likely, separators: "="}
	case p.argument != c.arguments && (p.argument != lastArgument || !last || !c.hasUser):
		return secretWord{}
	case p.separators == "" && (c.inProse || c.arguments == 1 || !last):
		return secretWord{class: likely}
	default:
		return secretWord{class: certain, separators: p.separators}
	}
}

// guessAfter describes a word of a program that the table lacks: user:password, or the value of an option that often takes a secret.
func guessAfter(previous, w string) secretWord {
	if user, _, ok := strings.Cut(w, ":"); ok {
		if !only(user, lower|digit|dash|dot|plusSlash) || identities.has(user) || classifyBuiltIn(user) == public {
			return secretWord{}
		}
		return secretWord{class: vague, separators: ":", guess: true}
	}
	if len(previous) == 2 && previous[0] == '-' && among(previous, 1, "aksStw") {
		return secretWord{class: vague, guess: true}
	}
	return secretWord{}
}

func isUserOption(w string) bool { return hasField("-u -U /u --user --username", w) }

// isCluster reports whether a word can be a few short options in one, of which the last may take a value, as in curl -su.
func isCluster(w string) bool { return len(w) > 2 && len(w) <= 5 && only(w[1:], letter) }

func isWindowsOption(w string) bool { return w == "/u" || w == "/p" || strings.HasPrefix(w, "/p:") }

func findProgram(previous, w string) *program {
	var buf [2 * maxGap]byte
	w = strings.TrimSuffix(w[strings.LastIndexAny(w, `/\=`)+1:], ".exe")
	if dot := strings.IndexByte(w, '.'); dot > 0 {
		return cmp.Or(programs[w], programs[w[:dot+1]])
	}
	if len(previous) < maxGap && len(w) < maxGap {
		if p := programs[string(append(append(append(buf[:0], previous...), '/'), w...))]; p != nil {
			return p
		}
	}
	return programs[w]
}

func (c *invocation) option(w string) secretWord {
	name, _, joined := strings.Cut(w, "=")
	p := c.program
	if p == nil {
		p = &program{}
	} else {
		c.hasUser = c.hasUser || isUserOption(name)
	}
	if p.argument == lastArgument { // htpasswd takes a password only with -b
		c.hasUser = c.hasUser || strings.Contains(w, "b")
	}
	c.readsPipe = c.readsPipe || hasField(p.stdin, w) || w == "--password-stdin"
	for attached := range strings.FieldsSeq(p.attached) {
		if len(w) > len(attached) && strings.HasPrefix(w, attached) {
			return secretWord{class: certain, offset: len(attached)}
		}
	}
	found := secretWord{class: certain}
	switch short := clip(w, 0, 2); {
	case hasField(p.options, name):
	case hasField(p.pairs, name):
		found.separators = p.separators
	case hasField(p.options, short) && !strings.HasPrefix(w, "-pass"):
		return secretWord{class: likely, offset: len(short)}
	case hasField(p.pairs, short):
		return secretWord{class: certain, offset: len(short), separators: p.separators}
	case isCluster(w) && hasField(p.options+" "+p.pairs, "-"+w[len(w)-1:]):
		return c.option("-" + w[len(w)-1:])
	case name == "-u" || name == "--user":
		found = secretWord{class: likely, separators: ":"}
	case name == "-p" && c.hasUser && c.program == nil: // a client that the table lacks
	case hasField("-p -P /p", name) && (c.hasUser || c.program == nil):
		found.class = vague
	default:
		return secretWord{}
	}
	if joined {
		found.offset = len(name) + 1
		return found
	}
	c.expected = found
	return secretWord{}
}
