package chstore

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/ext"
	"github.com/ClickHouse/clickhouse-go/v2/lib/column"
)

const (
	defaultDatabase = "agentcol"
	passwordEnv     = "CLICKHOUSE_PASSWORD"
)

// conn is a pool of connections to one database, whose errors are fit for users.
type conn struct {
	pool    clickhouse.Conn
	options clickhouse.Options
	// address has no password.
	address    string
	replicated bool
}

func parseAddress(address, password string) (*conn, error) {
	const form = "write a ClickHouse address as clickhouse://USER:PASSWORD@HOST:9000/DATABASE"
	u, err := url.Parse(strings.TrimPrefix(address, "clickhouse+"))
	if err != nil || u.Host == "" {
		return nil, errors.New(form)
	}
	c, params := &conn{address: address}, u.Query()
	c.replicated, err = strconv.ParseBool(cmp.Or(params.Get("replicated"), "false"))
	if err != nil {
		return nil, errors.New("in a ClickHouse address, replicated is true or false")
	}
	params.Del("replicated")
	if u.Scheme == "https" {
		params.Set("secure", "true")
	}
	u.RawQuery = params.Encode()
	o, err := clickhouse.ParseDSN(u.String())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", form, err)
	}
	port := map[bool]string{false: "9000", true: "9440"}[o.TLS != nil]
	if o.Protocol == clickhouse.HTTP {
		port = map[bool]string{false: "8123", true: "8443"}[o.TLS != nil]
	}
	for i, host := range o.Addr {
		if _, _, err := net.SplitHostPort(host); err != nil {
			o.Addr[i] = host + ":" + port
		}
	}
	o.Auth.Database, o.Auth.Password = cmp.Or(o.Auth.Database, defaultDatabase), cmp.Or(password, os.Getenv(passwordEnv))
	// A mutation is silent for as long as it takes. All else is bounded by its context.
	o.DialTimeout, o.ReadTimeout = cmp.Or(o.DialTimeout, 5*time.Second), cmp.Or(o.ReadTimeout, 6*time.Hour)
	o.MaxOpenConns, o.MaxIdleConns = cmp.Or(o.MaxOpenConns, 64), cmp.Or(o.MaxIdleConns, 8)
	if !params.Has("compress") {
		o.Compression = &clickhouse.Compression{Method: clickhouse.CompressionLZ4}
	}
	settings := clickhouse.Settings{
		// The writer gathers its own batches, and an import may span any number of days.
		"async_insert": 0, "max_partitions_per_insert_block": 0, "do_not_merge_across_partitions_select_final": 1,
		// The log of queries would keep ids and searches past a deletion.
		"log_queries": 0, "max_query_size": 16 << 20,
	}
	if c.replicated {
		settings["insert_quorum"] = "auto"
	}
	maps.Copy(settings, o.Settings)
	o.Settings = settings
	c.options = *o
	return c, nil
}

// to gives a pool for other hosts, or another database.
func (c *conn) to(hosts []string, database string) (*conn, error) {
	other, options := *c, c.options
	options.Addr, options.Auth.Database = hosts, database
	var err error
	other.pool, err = clickhouse.Open(&options)
	return &other, c.explain(err)
}

// eachHost runs work on every replica, or else on any host. database "" is none.
func (c *conn) eachHost(database string, work func(*conn) error) (failures error) {
	groups := [][]string{c.options.Addr}
	if c.replicated {
		groups = slices.Collect(slices.Chunk(c.options.Addr, 1))
	}
	for _, group := range groups {
		host, err := c.to(group, database)
		if err == nil {
			err = errors.Join(work(host), host.pool.Close())
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

// failure is an error of ClickHouse, or of the way there.
type failure struct {
	text string
	code int32
}

func (f failure) Error() string { return f.text }

// Some of ClickHouse's error codes.
const (
	unknownTable, unknownDatabase = 60, 81
	authenticationFailed          = 516
)

func codeOf(err error) int32 {
	f, _ := errors.AsType[failure](err)
	return f.code
}

// explain keeps nothing of the driver's error but its text, and that without the password.
func (c *conn) explain(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	text, code := err.Error(), int32(0)
	if e, ok := errors.AsType[*clickhouse.Exception](err); ok {
		text, code = e.Message, e.Code
	}
	if password := c.options.Auth.Password; password != "" {
		text = strings.NewReplacer(password, "***", url.QueryEscape(password), "***").Replace(text)
	}
	_, isNetwork := errors.AsType[net.Error](err)
	switch {
	case code == authenticationFailed:
		text = fmt.Sprintf("ClickHouse at %s refused the user or the password", c.address)
	case isNetwork || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		text = fmt.Sprintf("cannot reach ClickHouse at %s: %s", c.address, text)
	case strings.Contains(text, "unexpected packet"):
		text = fmt.Sprintf("%s does not speak ClickHouse's native protocol; for its HTTP port, start the address with clickhouse+http://", c.address)
	default:
		text = fmt.Sprintf("ClickHouse at %s: %s", c.address, text)
	}
	return failure{text, code}
}

// A set is sent beside a query, which names it as a table.
type set struct {
	name string
	// columns are names and types in turn.
	columns []string
	rows    [][]any
}

func (s *set) add(values ...any) { s.rows = append(s.rows, values) }

func setOf[T uint64 | int64 | uint32](name string, values iter.Seq[T]) *set {
	types := map[string]string{"uint64": "UInt64", "int64": "Int64", "uint32": "UInt32"}
	s := &set{name: name, columns: []string{"value", types[fmt.Sprintf("%T", T(0))]}}
	for value := range values {
		s.add(value)
	}
	return s
}

func withSets(ctx context.Context, sets []*set) (context.Context, error) {
	options := []clickhouse.QueryOption{clickhouse.WithoutProfileEvents()}
	for _, s := range sets {
		var columns []func(*ext.Table) error
		for pair := range slices.Chunk(s.columns, 2) {
			columns = append(columns, ext.Column(pair[0], column.Type(pair[1])))
		}
		table, err := ext.NewTable(s.name, columns...)
		for i := 0; i < len(s.rows) && err == nil; i++ {
			err = table.Append(s.rows[i]...)
		}
		if err != nil {
			return nil, err
		}
		options = append(options, clickhouse.WithExternalTable(table))
	}
	return clickhouse.Context(ctx, options...), nil
}

// each scans every row of a query into dest, and calls row after each.
func (c *conn) each(ctx context.Context, query string, dest []any, row func() error, sets ...*set) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ctx, err := withSets(ctx, sets)
	if err != nil {
		return err
	}
	rows, err := c.pool.Query(ctx, query)
	if err != nil {
		return c.explain(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := c.explain(rows.Scan(dest...)); err != nil {
			return err
		}
		if err := row(); err != nil {
			cancel() // Or closing would read the rest.
			return err
		}
	}
	return c.explain(rows.Err())
}

// one scans the row of a query that gives at most one, and reports whether there was any.
func (c *conn) one(ctx context.Context, query string, dest ...any) (found bool, err error) {
	err = c.each(ctx, query, dest, func() error { found = true; return nil })
	return found, err
}

// values gives those of a query with one column.
func values[T any](ctx context.Context, c *conn, query string, sets ...*set) ([]T, error) {
	all := []T{}
	var value T
	err := c.each(ctx, query, []any{&value}, func() error { all = append(all, value); return nil }, sets...)
	return all, err
}

func (c *conn) exec(ctx context.Context, statement string) error {
	return c.explain(c.pool.Exec(ctx, statement))
}

// rowsPerBlock keeps the driver's buffers small, so that it uses them again and need not grow them. ClickHouse joins the blocks.
const rowsPerBlock = 512

// insert stores rows in one part for each day. row gives the values of the nth, in the order of the columns.
func (c *conn) insert(ctx context.Context, table, columns string, rows int, row func(n int) []any) error {
	if rows == 0 {
		return nil
	}
	batch, err := c.pool.PrepareBatch(clickhouse.Context(ctx, clickhouse.WithoutProfileEvents()), "INSERT INTO "+table+" ("+columns+")")
	if err != nil {
		return c.explain(err)
	}
	defer batch.Close()
	for n := range rows {
		err := batch.Append(row(n)...)
		if err == nil && n%rowsPerBlock == rowsPerBlock-1 {
			err = batch.Flush()
		}
		if err != nil {
			return c.explain(err)
		}
	}
	return c.explain(batch.Send())
}

// text gives any bytes as SQL. It is the only way in which users' text gets into a query.
func text(s string) string { return "unhex('" + hex.EncodeToString([]byte(s)) + "')" }

// texts gives a list for IN, or an array.
func texts(list []string) string {
	parts := make([]string, len(list))
	for i, s := range list {
		parts[i] = text(s)
	}
	return "CAST([" + strings.Join(parts, ", ") + "] AS Array(String))"
}

func number[T uint64 | int64 | uint32 | int](n T) string { return fmt.Sprint(n) }

// numbers gives an array.
func numbers(list []int64) string {
	return "CAST(" + strings.ReplaceAll(fmt.Sprint(list), " ", ", ") + " AS Array(Int64))"
}
