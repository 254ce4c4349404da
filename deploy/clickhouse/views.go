// Package clickhouse holds the views that the ClickHouse engine makes for users' SQL.
package clickhouse

import _ "embed"

// SQL is views.sql.
//
//go:embed views.sql
var SQL string
