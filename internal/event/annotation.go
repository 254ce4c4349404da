package event

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agentcol/agentcol/internal/trait"
)

// isAnnotation reports whether the event only says something about its run.
func (e *Event) isAnnotation() bool { return e.typ == "label" || e.typ == "run_attributes" }

// checkAnnotation refuses an annotation that would be stored and have no effect.
func (e *Event) checkAnnotation() error {
	get := func(key string) field {
		if i := slices.IndexFunc(e.fields, func(f field) bool { return f.key == key }); i >= 0 {
			return e.fields[i]
		}
		return field{}
	}
	name, value, attributes := get("name"), get("value"), get("attributes")
	switch {
	case e.runID == "":
		return fmt.Errorf(`a %s event needs a "run_id"`, e.typ)
	case e.typ == "run_attributes" && !strings.HasPrefix(attributes.text, "{"):
		return errors.New(`"attributes" must be an object`)
	case e.typ == "run_attributes":
		return nil
	case name.kind != kindString || !trait.IsLabelName(name.text):
		return fmt.Errorf(`a label's "name" must be a string of 1 to %d bytes, without any of = < >`, trait.MaxKey)
	case value.kind == kindNull || value.kind == kindJSON:
		return errors.New(`a label's "value" must be a string, a number or a boolean; "" takes the label away`)
	}
	return nil
}
