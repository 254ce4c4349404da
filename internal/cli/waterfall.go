package cli

import (
	"fmt"
	"io"
	"math"
	"sort"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/term"
)

const (
	// maxIndent is the depth past which a number stands in for indentation.
	maxIndent = 6
	// reviewShare is the most room that waits for a person take, relative to the active time.
	reviewShare = 0.15
	// A terminal too narrow for minName and minBar gets no bars.
	minName, maxName, minBar = 12, 48, 8
)

// The waterfall's columns. The bar follows them.
const (
	colIndex = iota
	colKind
	colName
	colStatus
	colTime
	colTokens
	numColumns
)

type waterfallRow struct {
	step  *model.Step
	cells [numColumns]string
}

func printWaterfall(w io.Writer, width int, run *model.RunDetail, all bool) {
	rows := append([]waterfallRow{{cells: [numColumns]string{"#", "KIND", "STEP", "STATUS", "TIME", "TOKENS"}}}, waterfallRows(run.Timeline, all)...)
	var widths [numColumns]int
	for _, row := range rows {
		for i, cell := range row.cells {
			widths[i] = max(widths[i], runewidth.StringWidth(cell))
		}
	}
	room := width + widths[colName]
	for _, n := range widths {
		room -= n + 2
	}
	if room >= minName+minBar {
		widths[colName] = min(widths[colName], maxName, max(minName, room*3/5))
	} else {
		widths[colName] = min(widths[colName], max(room+2, minName))
	}
	axis := newTimeAxis(run, room-widths[colName])

	for _, row := range rows {
		row.cells[colName] = runewidth.Truncate(row.cells[colName], widths[colName], "…")
		for i, cell := range row.cells {
			row.cells[i] = runewidth.FillRight(cell, widths[i])
			if i == colIndex || i >= colTime {
				row.cells[i] = runewidth.FillLeft(cell, widths[i])
			}
		}
		fmt.Fprintln(w, strings.TrimRight(strings.Join(row.cells[:], "  ")+"  "+axis.bar(row.step), " "))
		if row.step != nil {
			printFindings(w, strings.Repeat(" ", widths[colIndex]+2), width, row.step)
		}
	}
	printLegend(w, width, run, rows[1:], axis)
}

// waterfallRows leaves out framework noise unless it has something to say.
func waterfallRows(steps []model.Step, all bool) []waterfallRow {
	var rows []waterfallRow
	// childDepth is the depth, among the rows drawn, of each step's children.
	childDepth := make([]int, len(steps))
	for i := range steps {
		step := &steps[i]
		if step.Parent != nil {
			childDepth[i] = childDepth[*step.Parent]
		}
		if step.Noise && !all && len(step.Findings) == 0 && step.Counted != model.CountedYes {
			continue
		}
		depth := childDepth[i]
		childDepth[i]++
		indent := strings.Repeat("  ", min(depth, maxIndent))
		if depth > maxIndent {
			indent = fmt.Sprintf("%*s", 2*maxIndent, "["+strconv.Itoa(depth)+"] ")
		}
		status := term.Line(string(step.Status), 12)
		if step.Status == model.StatusSuccess {
			status = "ok"
		}
		rows = append(rows, waterfallRow{step, [numColumns]string{
			strconv.Itoa(step.Index), term.Line(string(step.Kind), 9), indent + term.Line(step.Name, maxName),
			status, roughly(step.Estimated, step.DurationMS), term.StepTokens(step),
		}})
	}
	return rows
}

func printFindings(w io.Writer, indent string, width int, step *model.Step) {
	for _, f := range step.Findings {
		mark := "! "
		if f.Severity == model.SeverityError {
			mark = "✗ "
		}
		printWrapped(w, indent+mark, f.Code+": "+f.Detail, width)
	}
}

func printLegend(w io.Writer, width int, run *model.RunDetail, rows []waterfallRow, axis timeAxis) {
	var notes []string
	if run.Estimated {
		notes = append(notes, "~ and ▒ mark estimated times: the client sent no timestamps.")
	}
	if axis.waitScale < 1 {
		notes = append(notes, "░ is a wait for a person, drawn shorter than it was.")
	}
	for _, row := range rows {
		if row.step.Counted == model.CountedBelow {
			notes = append(notes, "Tokens in brackets repeat those of the steps below, and count once.")
			break
		}
	}
	if folded := len(run.Timeline) - len(rows); folded > 0 {
		notes = append(notes, term.Count(folded, "framework step")+" folded; --all shows them.")
	}
	if len(notes) > 0 {
		fmt.Fprintln(w)
	}
	for _, note := range notes {
		printWrapped(w, "", note, width)
	}
}

// timeAxis maps a run's time to columns, with its waits shrunk.
type timeAxis struct {
	columns   int
	totalMS   float64
	waits     []model.Wait
	waitScale float64
	// waitedMS[i] is the length of waits[:i].
	waitedMS []float64
}

func newTimeAxis(run *model.RunDetail, columns int) timeAxis {
	x := timeAxis{columns: columns / runewidth.RuneWidth('█'), totalMS: run.DurationMS, waits: run.Waits, waitScale: 1, waitedMS: []float64{0}}
	for i, wait := range run.Waits {
		x.waitedMS = append(x.waitedMS, x.waitedMS[i]+wait.DurationMS)
	}
	if run.ReviewMS > 0 && run.ActiveMS > 0 && x.columns >= minBar {
		x.waitScale = min(1, reviewShare*run.ActiveMS/run.ReviewMS)
	}
	return x
}

func (x timeAxis) shrink(ms float64) float64 {
	i := sort.Search(len(x.waits), func(i int) bool { return x.waits[i].StartMS+x.waits[i].DurationMS > ms })
	waited := x.waitedMS[i]
	if i < len(x.waits) {
		waited += max(0, ms-x.waits[i].StartMS)
	}
	return ms - waited*(1-x.waitScale)
}

func (x timeAxis) column(ms float64) int {
	if x.totalMS <= 0 {
		return 0
	}
	return int(math.Round(float64(x.columns) * min(1, max(0, x.shrink(ms)/x.shrink(x.totalMS)))))
}

// bar draws a step, or the scale if there is none.
func (x timeAxis) bar(step *model.Step) string {
	if x.columns < minBar {
		return ""
	}
	if step == nil {
		return "0" + runewidth.FillLeft(term.Duration(x.totalMS), x.columns-1)
	}
	fill := "█"
	if step.Kind == model.KindReview {
		fill = "░"
	} else if step.Estimated {
		fill = "▒"
	}
	start, end := x.column(step.StartMS), x.column(step.StartMS+step.DurationMS)
	if end <= start {
		start = min(start, x.columns-1)
		fill, end = "▏", start+1
	}
	return strings.Repeat(" ", start*runewidth.RuneWidth('█')) + strings.Repeat(fill, end-start)
}
