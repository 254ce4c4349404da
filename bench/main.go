//go:build linux

// Command bench measures agentcol beside its peers, on Linux. "make bench"
// builds them all and runs it; docs/performance.md describes the method.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
)

var (
	agentcol = flag.String("agentcol", "bin/agentcol", "the binary to measure")
	stock    = flag.String("stock", ".tools/stock", "the stock Collector")
	jaeger   = flag.String("jaeger", ".tools/jaeger", "Jaeger v2")
	scratch  = flag.String("dir", "", "where databases go; it should be a real disk (default the temporary folder)")
	profiles = flag.String("profiles", "", "a folder for a CPU profile of each agentcol process, numbered in order")
	spans    = flag.Int("spans", 200_000, "spans in the standard load, a multiple of 1000")
	rounds   = flag.Int("rounds", 3, "repeats of each rate, of which the median is reported")
)

var scenarios = []struct {
	name string
	run  func()
}{
	{"ingest", benchIngest}, {"peers", benchPeers}, {"redact", benchRedact}, {"inputs", benchInputs}, {"single", benchSingleEvents},
	{"open", benchOpenRuns}, {"scale", benchScale}, {"long", benchLongRun}, {"large", benchLargePrompts},
	{"overload", benchOverload}, {"files", benchFiles}, {"sizes", benchSizes}, {"conversations", benchConversations}, {"phoenix", benchPhoenix}, {"export", benchExport}, {"growth", benchGrowth},
	{"history", benchHistory},
	{"insight", benchInsight}, {"values", benchManyValues}, {"clickhouse", benchClickHouse},
}

func main() {
	flag.Parse()
	defer func() {
		for _, s := range running {
			s.stop()
		}
	}()
	var names []string
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	for _, name := range flag.Args() {
		if !slices.Contains(names, name) {
			fmt.Fprintln(os.Stderr, "usage: bench [flags] ["+strings.Join(names, "|")+"]...")
			return
		}
	}
	for _, s := range scenarios {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), s.name) {
			fmt.Printf("\n## %s\n", s.name)
			s.run()
		}
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func row(label, format string, args ...any) {
	fmt.Printf("%-44s %s\n", label, fmt.Sprintf(format, args...))
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}

func atMost(label string, got, limit float64, unit string) {
	row(label, "%.2f%s (target at most %v%s: %s)", got, unit, limit, unit, verdict(got <= limit))
}

func atLeast(label string, got, limit float64) {
	row(label, "%.2fx (target at least %vx: %s)", got, limit, verdict(got >= limit))
}

func (o outcome) String() string {
	text := fmt.Sprintf("%7.0f spans/s %6.1f µs CPU/span (%4.1f in the kernel)", o.rate(), o.cpuMicro(), o.system.Seconds()*1e6/float64(o.spans))
	if o.peakMB > 0 {
		text += fmt.Sprintf(" %5.0f MB peak", o.peakMB)
	}
	return text
}

// contender is one way of taking in a load, on a fresh server.
type contender struct {
	name string
	run  func(*server) outcome
}

// race runs the contenders in turn for several rounds, so that a slow moment of
// the machine falls on all alike, and prints and gives each one's median round.
func race(contenders ...contender) []outcome {
	all := make([][]outcome, len(contenders))
	for range *rounds {
		for i, c := range contenders {
			s := newServer()
			all[i] = append(all[i], c.run(s))
			s.stop()
		}
	}
	medians := make([]outcome, len(contenders))
	for i, outcomes := range all {
		slices.SortFunc(outcomes, func(a, b outcome) int { return cmp.Compare(a.wall, b.wall) })
		medians[i] = outcomes[len(outcomes)/2]
		row(contenders[i].name, "%v (%.0f to %.0f)", medians[i], outcomes[len(outcomes)-1].rate(), outcomes[0].rate())
	}
	return medians
}
