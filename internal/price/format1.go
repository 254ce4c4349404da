package price

import (
	_ "embed"
	"math"
	"strconv"
	"strings"
	"sync"
)

// format1Prices is the built-in list of the release that wrote format 1, and must
// never change. Each line is a name and its prices for input, output, cache reads and cache writes.
//
//go:embed data/format1.csv
var format1Prices string

var format1 = sync.OnceValue(func() table[rates] {
	prices := table[rates]{}
	for line := range strings.FieldsSeq(format1Prices) {
		cells, r := strings.Split(line, ","), &rates{}
		for u, cell := range cells[1:] {
			usd, _ := strconv.ParseFloat(cell, 64)
			r.of[u] = &rate{base: usd}
		}
		prices[cells[0]] = r
	}
	return prices
})

// WasListed reports whether a cost in a format 1 database came from that release's
// built-in list. If not, it was the user's own price, which format 1 does not mark.
func WasListed(n Names, counts *Counts, usd float64) bool {
	n = n.mapped(lower)
	for _, model := range []string{n.Response, n.Request} {
		if selfHosted[family(n.Provider)] || selfHosted[prefix(model)] {
			continue
		}
		if r := format1().find(n.Provider, model); r != nil {
			return math.Abs(r.charge(*counts, 0, 1)-usd) < 1e-10
		}
	}
	return false
}
