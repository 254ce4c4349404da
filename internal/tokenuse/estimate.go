package tokenuse

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The tokens that each feature of a text makes. They are fitted to OpenAI's o200k_base, on
// prose, JSON and code. Other tokenizers differ mostly by a factor, which the reported counts give.
const (
	perWord, perLetter    = 0.84, 0.05
	perThreeDigits        = 1.35
	perSymbols, perSymbol = 0.68, 0.1
	perBreak              = 0.73
	// perIdeograph is for Chinese, Japanese and Korean, and perOtherLetter for all else beyond ASCII.
	perIdeograph, perOtherLetter = 0.7, 0.17
	// perMessage is for a message's role and delimiters.
	perMessage = 4
)

// cutMark is what redact leaves in place of characters that the model did get.
var cutMark = regexp.MustCompile(`(?:…|\\u2026)\(\+(\d{1,12})\)`)

// estimate guesses the tokens of a text. What was cut from it is taken to be like the rest.
func estimate(text string) float64 {
	tokens := count(text)
	if !strings.Contains(text, "(+") {
		return tokens
	}
	var missing float64
	for _, match := range cutMark.FindAllStringSubmatch(text, -1) {
		n, _ := strconv.ParseFloat(match[1], 64) // The pattern admits only digits.
		missing += n
	}
	return tokens * (1 + missing/float64(utf8.RuneCountInString(text)))
}

type class int

const (
	space class = iota
	letter
	digit
	symbol
	ideograph
)

func classOf(r rune) class {
	switch {
	case unicode.IsSpace(r):
		return space
	case r >= '0' && r <= '9':
		return digit
	case r >= 0x2e80:
		return ideograph
	case unicode.IsLetter(r) || unicode.IsMark(r):
		return letter
	}
	return symbol
}

// count splits a text roughly as tokenizers do before they look anything up: into words, digits, symbols and breaks.
func count(text string) (tokens float64) {
	var last rune
	lastClass, length := ideograph, 0
	for _, r := range text {
		c := classOf(r)
		if c != lastClass || (unicode.IsUpper(r) && unicode.IsLower(last)) {
			length = 0
		}
		switch {
		case c == letter && r >= utf8.RuneSelf:
			tokens += first(length, perWord) + perOtherLetter
		case c == letter:
			tokens += first(length, perWord) + perLetter
		case c == digit:
			tokens += first(length%3, perThreeDigits)
		case c == symbol:
			tokens += first(length, perSymbols) + perSymbol
		case c == ideograph:
			tokens += perIdeograph
		case length == 0 && r != ' ', length == 1 && last == ' ':
			// A single space goes with the word after it.
			tokens += perBreak
		}
		last, lastClass, length = r, c, length+1
	}
	return tokens
}

func first(position int, tokens float64) float64 {
	if position > 0 {
		return 0
	}
	return tokens
}
