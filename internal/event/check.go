package event

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// rule says what a field must hold.
type rule uint8

const (
	ruleAny rule = iota
	ruleType
	// ruleID is a string, or a number that stands for its digits.
	ruleID
	ruleIndex
	ruleLatency
	ruleTimestamp
	ruleUsage
	// ruleCount and ruleFlag read a number or boolean from a string, and keep anything else.
	ruleCount
	ruleFlag
	// ruleOTLP is the one field of an OTLP request.
	ruleOTLP
)

// knownFields also saves allocating the usual keys.
var knownFields = func() map[string]field {
	known := map[string]field{}
	for r, keys := range map[rule]string{
		ruleType:      "type",
		ruleID:        "run_id session_id user_id event_id step_id parent_step_id",
		ruleIndex:     "step_index",
		ruleLatency:   "latency_ms",
		ruleTimestamp: "timestamp",
		ruleUsage:     "usage",
		ruleCount:     "hits block_chars before after count items pending_after cost_usd",
		ruleFlag:      "has_tool_calls streamed",
		ruleOTLP:      "resourceSpans resource_spans resourceLogs resource_logs resourceMetrics resource_metrics",
		ruleAny:       "agent phase traceparent input output status model finish_reason origin tool params result query name error_type message",
	} {
		for key := range strings.FieldsSeq(keys) {
			known[key] = field{key: key, rule: r}
		}
	}
	return known
}()

func newField(key []byte) field {
	if f, ok := knownFields[string(key)]; ok {
		return f
	}
	// Only agentcol's components may set its attributes.
	if name := string(key); !strings.HasPrefix(name, "agentcol.") {
		return field{key: name}
	}
	return field{key: "_" + string(key)}
}

const (
	maxTypeLen = 256
	// maxIDLen keeps ids fit to be keys in memory, in the store and in URLs.
	maxIDLen = 1024
	// maxLatencyMS is a year: a review can take weeks, but more is a timestamp by mistake.
	maxLatencyMS = 366 * 24 * 3600 * 1000
)

var errNoType = errors.New(`the event has no "type"`)

// check fills e from its parsed fields, and leaves out the type and what is null.
func (e *Event) check() error {
	e.fields = lastOfEachKey(e.fields)
	announced := false
	for i := range e.fields {
		f := &e.fields[i]
		if f.kind == kindNull {
			continue
		}
		if err := e.take(f); err != nil {
			return fmt.Errorf("%q %w", f.key, err)
		}
		announced = announced || (f.key == "phase" && strings.EqualFold(f.text, "start"))
		e.joinsTrace = e.joinsTrace || (f.key == "traceparent" && f.text != "")
	}
	if e.typ == "" {
		return errNoType
	}
	if announced {
		e.latency = 0
	}
	e.identified = e.hasID || e.hasIndex || e.end != 0
	e.fields = slices.DeleteFunc(e.fields, func(f field) bool { return f.kind == kindNull })
	if e.isAnnotation() {
		return e.checkAnnotation()
	}
	return nil
}

// lastOfEachKey nulls all but the last of fields that share a key, as JSON parsers do.
func lastOfEachKey(fields []field) []field {
	if len(fields) > fewFields {
		last := make(map[string]int, len(fields))
		for i, f := range fields {
			if earlier, ok := last[f.key]; ok {
				fields[earlier].kind = kindNull
			}
			last[f.key] = i
		}
		return fields
	}
	for i := range fields {
		for j := range i {
			if fields[j].key == fields[i].key {
				fields[j].kind = kindNull
			}
		}
	}
	return fields
}

func (e *Event) take(f *field) (err error) {
	switch f.rule {
	case ruleType:
		if f.kind != kindString || len(f.text) > maxTypeLen {
			return fmt.Errorf("must be a string of at most %d bytes", maxTypeLen)
		}
		e.typ, f.kind = strings.TrimSpace(f.text), kindNull
	case ruleID:
		return e.takeID(f)
	case ruleIndex:
		f.readNumber()
		if f.kind == kindNull {
			return nil
		}
		if x, ok := f.float(); ok && f.kind == kindNumber && x == math.Trunc(x) && math.Abs(x) < 1<<53 {
			f.kind, f.n, f.text = kindInt, int64(x), ""
		}
		if f.kind != kindInt {
			return errors.New("must be a whole number")
		}
		e.index, e.hasIndex = f.n, true
	case ruleLatency:
		f.readNumber()
		if f.kind == kindNull {
			return nil
		}
		ms, ok := f.float()
		if !ok || ms < 0 || ms > maxLatencyMS {
			return errors.New("must be a number of milliseconds, from 0 to a year")
		}
		e.latency = int64(math.Round(ms * 1e6))
	case ruleTimestamp:
		f.readNumber()
		if f.kind == kindNull {
			return nil
		}
		e.end, err = parseTimestamp(*f)
		if e.end == 0 {
			f.kind = kindNull
		}
	case ruleCount:
		if f.kind == kindString && isNumber([]byte(f.text)) {
			f.readNumber()
		}
	case ruleFlag:
		if isTrue := strings.EqualFold(f.text, "true"); isTrue || strings.EqualFold(f.text, "false") {
			f.kind, f.text = kindBool, ""
			if isTrue {
				f.n = 1
			}
		}
	}
	return err
}

func (e *Event) takeID(f *field) error {
	switch f.kind {
	case kindInt:
		f.text, f.n = strconv.FormatInt(f.n, 10), 0
	case kindBool, kindJSON:
		return errors.New("must be a string or a number")
	}
	if len(f.text) > maxIDLen {
		return fmt.Errorf("is longer than %d bytes", maxIDLen)
	}
	f.kind = kindString
	switch {
	case f.text == "":
		f.kind = kindNull
	case f.key == "run_id":
		e.runID = f.text
	case f.key == "event_id" || f.key == "step_id":
		e.hasID = true
	}
	return nil
}

// readNumber turns a string that holds a number into that number, and one that
// says there is no number into null.
func (f *field) readNumber() {
	if f.kind != kindString {
		return
	}
	switch text := strings.TrimSpace(f.text); {
	case text == "" || text == "NaN" || text == "Infinity" || text == "-Infinity":
		f.kind = kindNull
	case isNumber([]byte(text)):
		f.setNumber([]byte(text))
	}
}

func (f *field) float() (float64, bool) {
	if f.kind == kindNumber {
		x, err := strconv.ParseFloat(f.text, 64)
		return x, err == nil
	}
	return float64(f.n), f.kind == kindInt
}

// otlp recognises an OTLP request among the fields of an object with no type.
func otlp(fields []field) *OTLP {
	for _, f := range fields {
		if f.rule == ruleOTLP && f.kind == kindJSON {
			signal := strings.ToLower(strings.TrimLeft(f.key[len("resource"):], "_"))
			return &OTLP{Signal: strings.Replace(signal, "spans", "traces", 1), Body: fmt.Appendf(nil, "{%q:%s}", f.key, f.text)}
		}
	}
	return nil
}
