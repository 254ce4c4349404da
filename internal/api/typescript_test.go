package api

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentcol/agentcol/internal/access"
	"github.com/agentcol/agentcol/internal/compare"
	"github.com/agentcol/agentcol/internal/diagnose"
	"github.com/agentcol/agentcol/internal/importer"
	"github.com/agentcol/agentcol/internal/insight"
	"github.com/agentcol/agentcol/internal/model"
	"github.com/agentcol/agentcol/internal/playground"
	"github.com/agentcol/agentcol/internal/tokenuse"
)

var writeTypes = flag.Bool("write-types", false, "write the UI's types")

const typesFile = "../../web/src/lib/types.ts"

// replies are the objects that the UI reads, by its names for them. What they contain keeps its name in Go.
var replies = map[string]any{
	"Totals": model.Totals{}, "Run": model.Run{}, "Session": model.Session{}, "Step": model.Step{}, "Outline": leanRun{}, "LeanStep": leanStep{},
	"Overview": groupedOverview{}, "Summary": model.Summary{}, "Hit": model.Hit{}, "Diagnosis": diagnose.Result{}, "Comparison": compare.Result{},
	"Stat": insight.Stat{}, "StatPoint": insight.Point{}, "Issue": insight.Issue{}, "IssueDetail": insight.IssueDetail{}, "Contrast": insight.Contrast{}, "SetupChange": insight.Change{}, "Figure": insight.Difference{},
	"TokenUse": tokenuse.Report{}, "TokenPoint": tokenuse.Point{}, "ImportResult": importer.Result{}, "Me": profile{}, "Turn": playground.Turn{}, "ChatEvent": playground.Event{}, "Token": access.Grant{},
}

// Without this, a field renamed in Go would be undefined in the page, and no compiler would say so.
func TestTypeScript_IsCurrent(t *testing.T) {
	ts := typeScript{names: map[reflect.Type]string{reflect.TypeFor[time.Time](): "string", reflect.TypeFor[model.Payload](): "unknown"}, declared: map[string]string{}}
	declareWords(&ts, "kinds", model.Kinds)
	declareWords(&ts, "runStatuses", model.RunStatuses)
	declareWords(&ts, "states", insight.States)
	declareWords(&ts, "roles", access.Roles)
	ts.names[reflect.TypeFor[access.Role]()] = `Role | ""` // Nobody's is empty.
	declareWords(&ts, "severities", []model.Severity{model.SeverityError, model.SeverityWarn})
	declareWords(&ts, "countings", []model.Counted{model.CountedYes, model.CountedBelow, model.CountedMissing})
	for name, reply := range replies {
		ts.names[reflect.TypeOf(reply)] = name
	}
	for _, reply := range replies {
		ts.of(reflect.TypeOf(reply))
	}
	want := "// The API's objects. `make generate` writes this file from their types in Go.\n"
	for _, name := range slices.Sorted(maps.Keys(ts.declared)) {
		want += "\n" + ts.declared[name]
	}
	if *writeTypes {
		if err := os.WriteFile(typesFile, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(typesFile); err != nil || strings.ReplaceAll(string(got), "\r", "") != want {
		t.Errorf("%s is out of date; run `make generate` (%v)", typesFile, err)
	}
}

type typeScript struct {
	names    map[reflect.Type]string
	declared map[string]string
}

func declareWords[T ~string](ts *typeScript, list string, words []T) {
	typ := reflect.TypeFor[T]()
	quoted := strings.ReplaceAll(fmt.Sprintf("%q", words), " ", ", ")
	ts.names[typ] = typ.Name()
	ts.declared[typ.Name()] = fmt.Sprintf("export const %s = %s as const;\nexport type %s = (typeof %[1]s)[number];\n", list, quoted, typ.Name())
}

// of gives the name of a type, and declares it if need be.
func (ts *typeScript) of(t reflect.Type) string {
	name, named := ts.names[t]
	switch kind := t.Kind(); {
	case kind == reflect.Struct && name != "string":
		if !named {
			name, ts.names[t] = t.Name(), t.Name()
			if _, taken := replies[name]; taken || ts.declared[name] != "" {
				panic("two types are named " + name + ": name one in replies")
			}
		}
		if ts.declared[name] == "" {
			ts.declared[name] = "\n" // A type may contain itself.
			ts.declared[name] = "export interface " + name + " {\n" + ts.fields(t, map[string]bool{}) + "}\n"
		}
		return name
	case named:
		return name
	case kind == reflect.Pointer:
		return ts.of(t.Elem()) + " | null"
	case kind == reflect.Slice:
		return "Array<" + ts.of(t.Elem()) + ">"
	case kind == reflect.Map:
		return "Partial<Record<" + ts.of(t.Key()) + ", " + ts.of(t.Elem()) + ">>"
	case kind == reflect.String:
		return "string"
	case kind == reflect.Bool:
		return "boolean"
	case kind == reflect.Interface:
		return "unknown"
	}
	return "number"
}

// fields lists a struct's own fields, and then those of what it embeds that they do not hide.
func (ts *typeScript) fields(t reflect.Type, seen map[string]bool) (lines string) {
	var embedded []reflect.Type
	for field := range t.Fields() {
		key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		typ, optional := field.Type, strings.Contains(options, "omit")
		if typ.Kind() == reflect.Pointer && (optional || field.Anonymous) {
			typ = typ.Elem()
		}
		if field.Anonymous && key == "" {
			embedded = append(embedded, typ)
		} else if key != "" && key != "-" && !seen[key] {
			seen[key] = true
			lines += "  " + key + map[bool]string{true: "?"}[optional] + ": " + ts.of(typ) + ";\n"
		}
	}
	for _, typ := range embedded {
		lines += ts.fields(typ, seen)
	}
	return lines
}
