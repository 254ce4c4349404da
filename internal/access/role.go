// Package access decides who may do what in the UI, the API and MCP: roles,
// their tokens, and the view without payloads that support access gets.
package access

import "slices"

// Role is a level of access. Each may do all that the ones before it may.
type Role string

// The roles.
const (
	// Nobody is a caller without a valid token, where one is needed.
	Nobody Role = ""
	// Support reads through Withheld, for a limited time.
	Support Role = "support"
	// Viewer reads everything.
	Viewer Role = "viewer"
	// Operator also diagnoses, uploads, stops runs and uses the playground.
	Operator Role = "operator"
	// Admin also deletes and grants.
	Admin Role = "admin"
)

// Roles lists the roles that a token can have, weakest first.
var Roles = []Role{Support, Viewer, Operator, Admin}

// Includes reports whether r may do what need may. An unknown role is Nobody.
func (r Role) Includes(need Role) bool {
	return slices.Index(Roles, r) >= slices.Index(Roles, need)
}
