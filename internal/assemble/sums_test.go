package assemble_test

import (
	"testing"

	"github.com/agentcol/agentcol/internal/assemble"
)

func TestSums_AddTakesEveryField(t *testing.T) {
	var total, part assemble.Sums
	for i, field := range part.Fields() {
		*field = int64(i + 1)
	}
	total.Add(&part, -2)
	for i, field := range total.Fields() {
		if *field != -2*int64(i+1) {
			t.Errorf("field %d is %d", i, *field)
		}
	}
}
