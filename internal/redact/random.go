package redact

import (
	"math/bits"
	"strings"
)

// A run is judged by its neighbouring characters. In words and in names made
// of words most neighbours are a common pair of letters; in random text most
// are a rare pair, or a change of case or between letter and digit.
const (
	minRandom = 32

	oddScore  = 3
	evenScore = -2
	// wordScore is for each capitalised word, which chance seldom spells.
	wordScore = -5
	// Text without separators is random unless it scores below unbrokenBar.
	// With them it may be a versioned name, and must reach brokenBar over minStretch characters.
	unbrokenBar = -6
	brokenBar   = 12
	minStretch  = 24
	// minMixedStretch is less, since the generated names of pods and files have one case.
	minMixedStretch = 18
	// maxDip is how far words may pull a score down before they end a random stretch.
	maxDip = 14
	// minOdd and minLetters keep numbers, padding and DNA, which are no words but no keys either.
	minOdd     = 7
	minLetters = 11
)

// followers gives the letters that commonly follow each letter in English and in code.
var followers = func() (t [26]uint32) {
	for _, row := range strings.Fields(`a:bcdfgiklmnprstuvwxy b:aeijlorsuy c:acehiklorstuy d:adefilorsu
		e:abcdefgilmnopqrstvwxy f:aefilorstu g:aeghilmnorsu h:aeiortu i:abcdefglmnoprstvxz j:aeos k:aeis
		l:adefilopstuy m:abeilmopsu n:acdefgiklnopstuv o:abcdfgiklmnoprstuvw p:aehiloprstuy q:u
		r:acdefgiklmnoprstuvy s:acefhiklmnopstuwy t:acdefhilmoprstuwy u:abcdefgilmnprst v:aeio w:aehinors
		x:ceipt y:lnpst z:ae`) {
		for _, c := range row[2:] {
			t[row[0]-'a'] |= 1 << (c - 'a')
		}
	}
	return t
}()

// A piece is a stretch of letters and digits.
type piece struct {
	score, odd int
	sets       charset
	letters    uint32 // which occur, in either case
}

func measure(s string) (p piece) {
	var prev charset
	capitals := 0
	spelled := 0 // letters of the capitalised word so far, while all its pairs are common
	for i := range len(s) {
		set := charsets[s[i]]
		p.sets |= set
		if set&letter != 0 {
			p.letters |= 1 << (s[i] | 0x20 - 'a')
		}
		switch {
		case prev&alnum == 0 || set&alnum == 0 || prev&set&digit != 0 || s[i] == s[i-1]:
		case (prev|set)&digit != 0, prev&lower != 0 && set&upper != 0,
			followers[s[i-1]|0x20-'a']&(1<<(s[i]|0x20-'a')) == 0:
			p.score += oddScore
			p.odd++
			spelled = 0
		case prev&set&upper != 0:
			capitals++
		default:
			p.score += evenScore
		}
		if set&upper != 0 {
			spelled = 1
		} else if spelled > 0 && set&lower != 0 {
			spelled++
			if spelled == 4 {
				p.score += wordScore
			}
		}
		prev = set
	}
	// Among small letters, capitals that happen to spell something are no sign of words.
	if p.sets&lower == 0 {
		p.score += capitals * evenScore
	}
	return p
}

func (p piece) varied() bool {
	return p.odd >= minOdd && (p.sets&digit != 0 || bits.OnesCount32(p.letters) >= minLetters)
}

// isWords reports whether s reads as lower-case words.
func isWords(s string) bool {
	p := measure(s[:bodyEnd(s, 0, word)])
	return p.score < 0 && p.sets&(upper|digit) == 0
}

func isRandomPiece(s string, p piece) bool {
	if len(s) < minRandom {
		return false
	}
	if only(s, hexChar) && p.sets&digit != 0 && p.sets&letter != 0 {
		return true
	}
	return p.varied() && p.score >= unbrokenBar
}

// randomRuns masks what looks random in s[start:end], which is a run of token
// characters and so may be a path or a name with a random part.
func (sc *scanner) randomRuns(s string, start, end int) {
	if end-start < minRandom || !sc.rules.random || sc.isPublic(s, start, end) {
		return
	}
	// best is the highest-scoring stretch of pieces since the score was last spent.
	var best, cur stretch
	floor := start
	flush := func(ceiling int) {
		if best.isRandom() {
			if from, to := widen(s[:ceiling], floor, best); to-from >= minRandom && !isFileName(s, to) {
				floor = to
				sc.add(from, padded(s, to), Random)
			}
		}
		best, cur = stretch{}, stretch{}
	}
	for i := start; i < end; {
		if !is(s, i, alnum) {
			if !is(s, i, dash) {
				cur.score += evenScore
			}
			i++
			continue
		}
		if kept := keptAt(s, i); kept > i {
			flush(i)
			i, floor = kept, kept
			continue
		}
		pieceEnd := skip(s[:end], i, alnum)
		cur.extend(s, i, pieceEnd)
		if cur.score > best.score || cur.sure && !best.sure {
			best = cur
		} else if cur.score <= 0 || cur.score <= best.score-maxDip {
			flush(end)
		}
		i = max(pieceEnd, floor)
	}
	flush(end)
}

// A stretch is a sequence of pieces.
type stretch struct {
	piece
	start, end int
	longest    int
	sure       bool // one piece is random on its own
}

func (st *stretch) extend(s string, start, end int) {
	p := measure(s[start:end])
	if st.end == 0 || st.score <= 0 && !st.sure {
		*st = stretch{start: start}
	}
	if isRandomPiece(s[start:end], p) {
		st.sure, p.score = true, max(p.score, maxDip)
	}
	st.end, st.longest = end, max(st.longest, end-start)
	st.score += p.score
	st.odd += p.odd
	st.sets |= p.sets
	st.letters |= p.letters
}

func (st *stretch) isRandom() bool {
	least := minStretch
	if st.sets&letter == letter {
		least = minMixedStretch
	}
	return st.sure || st.end-st.start >= least && st.longest >= 8 && st.score >= brokenBar && st.varied()
}

// widen takes in the rest of the token around a random stretch: whatever
// hyphens join to it and, if it could be base64, the neighbours past a slash that are not words.
func widen(s string, floor int, st stretch) (from, to int) {
	mixed := st.sets&letter == letter
	joins := func(sep byte, neighbour string, short bool) bool {
		if !mixed || sep != '+' && sep != '/' && sep != '~' {
			return false
		}
		return sep != '/' || short || neighbour != "" && setsIn(neighbour[1:])&upper != 0
	}
	from, to = st.start, st.end
	for {
		from = back(s, from, word, from-floor)
		if from <= floor || !joins(s[from-1], s[back(s, from-1, alnum, from-1-floor):from-1], to-from < minRandom) {
			break
		}
		from--
	}
	for {
		for is(s, to, word) && (is(s, to-1, alnum) || keptAt(s, to) == to) {
			to++
		}
		if to == len(s) || !joins(s[to], s[to+1:skip(s, to+1, alnum)], to-from < minRandom) {
			return from, to
		}
		to++
	}
}

// padded returns the end of base64 padding at i.
func padded(s string, i int) int {
	if end := skip(clip(s, i, 2), i, equals); !is(s, end, word|equals) {
		return end
	}
	return i
}
