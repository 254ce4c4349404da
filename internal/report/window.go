package report

import (
	"math"
	"time"

	"github.com/agentcol/agentcol/internal/query"
)

// Window is a period in whole minutes, as Unix seconds. Every report goes through
// it, so that all give the same totals for the same period.
type Window struct{ From, To int64 }

// Always ends at the start of a day, later than any activity.
var Always = Window{0, math.MaxInt64 / int64(time.Second) / Day * Day}

func windowOf(p query.Period) Window {
	s := Window{max(0, p.Since.Unix()) / Minute * Minute, Always.To}
	if !p.Until.IsZero() {
		s.To = min(s.To, roundUp(p.Until.Unix(), Minute))
	}
	return s
}

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }

// widestIn gives the widest period that never crosses a midnight, or a full hour, in the zone.
func (s Window) widestIn(zone *time.Location) int64 {
	width := int64(Day)
	// The zone's rules for the years to come repeat those of now.
	last := min(s.To, max(s.From, time.Now().Unix())+400*Day)
	for at := time.Unix(s.From, 0).In(zone); !at.IsZero() && at.Unix() <= last; _, at = at.ZoneBounds() {
		if _, offset := at.Zone(); offset%Hour != 0 {
			return Minute
		} else if offset != 0 {
			width = Hour
		}
	}
	return width
}

// divide cuts the window at whole minutes, hours or days of the zone. It gives
// each part's start and then the window's end, the unit, and the units in a part.
func (s Window) divide(zone *time.Location) (edges []int64, unit, units int64) {
	unit = Minute
	for _, wider := range []int64{Hour, Day} {
		if s.To-s.From > maxPoints*unit {
			unit = wider
		}
	}
	units = max(0, s.To-s.From-1)/(maxPoints*unit) + 1
	start := time.Unix(s.From, 0).In(zone)
	_, offset := start.Zone()
	for edge, n := s.From, units; edge < s.To; n += units {
		edges = append(edges, edge)
		edge = s.From - (s.From+int64(offset)+Day)%unit + n*unit
		if unit == Day { // Not every day has 24 hours.
			edge = time.Date(start.Year(), start.Month(), start.Day()+int(n), 0, 0, 0, 0, zone).Unix()
		}
	}
	return append(edges, s.To), unit, units
}

var narrower = map[int64]int64{Day: Hour, Hour: Minute}

// Cover visits windows that make up s, each of whole periods of a width: the
// given one where that fits, and narrower ones at the ends.
func (s Window) Cover(width int64, visit func(part Window, width int64) error) error {
	whole := Window{roundUp(s.From, width), s.To / width * width}
	if s.From >= s.To {
		return nil
	} else if whole.From >= whole.To {
		return s.Cover(narrower[width], visit)
	}
	for _, end := range []Window{{s.From, whole.From}, {whole.To, s.To}} {
		if err := end.Cover(max(Minute, narrower[width]), visit); err != nil {
			return err
		}
	}
	return visit(whole, width)
}

// Filter selects the runs that were active in the window and meet the conditions.
func (s Window) Filter(where []query.Condition) query.Filter {
	return query.Filter{Where: where, Since: time.Unix(s.From, 0), Until: time.Unix(s.To, 0)}
}
