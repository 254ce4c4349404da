// Package rules names the version of everything that turns a record into figures.
package rules

import (
	"fmt"

	"github.com/agentcol/agentcol/internal/dialect"
	"github.com/agentcol/agentcol/internal/price"
)

// Version changes with the dialects, the findings and the built-in prices.
func Version() string { return fmt.Sprint(dialect.Rules, " ", price.BuiltinVersion()) }
