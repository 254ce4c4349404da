package record

import (
	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/agentcol/agentcol/internal/attr"
	"github.com/agentcol/agentcol/internal/trait"
)

// readFiled reads what only the spans of a session file say.
func (f *Facts) readFiled(attrs pcommon.Map) {
	f.Attributes = trait.OfEvent(attrs, trait.OfRun)
	for key, value := range attrs.All() {
		switch key {
		case attr.Revision:
			f.Revision = max(value.Int(), 0)
		case attr.Within:
			f.Within = label(value)
		case attr.Delegate:
			f.Delegate = label(value)
		}
	}
}

// LeadsTrace reports whether the record is the prompt or task in a session file, which the rest of its trace follows from run to run.
func (f *Facts) LeadsTrace() bool { return f.Has(Filed) && f.Parent == 0 }
