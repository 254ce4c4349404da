package address_test

import (
	"testing"

	"github.com/agentcol/agentcol/internal/address"
)

func TestConceal(t *testing.T) {
	for given, want := range map[string][2]string{
		`C:\data\a:b@c.db`:                           {`C:\data\a:b@c.db`, ""},
		"clickhouse://u@one:9000/db":                 {"clickhouse://u@one:9000/db", ""},
		"clickhouse://u:p%40ss@two:9000/db":          {"clickhouse://u@two:9000/db", "p@ss"},
		"clickhouse://u:a/b@c?d#e%@three/db":         {"clickhouse://u@three/db", "a/b@c?d#e%"},
		"clickhouse://four?password=p:@&secure=true": {"clickhouse://four?secure=true", "p:@"},
		"clickhouse://five?secure=true&password=p":   {"clickhouse://five?secure=true", "p"},
	} {
		concealed := address.Conceal(given)
		if got := [2]string{concealed, address.Password(address.Conceal(concealed))}; got != want {
			t.Errorf("%s: got %q, want %q", given, got, want)
		}
	}
}

func TestServer_Address(t *testing.T) {
	for server, want := range map[address.Server][2]string{
		{Endpoint: "tcp://u:p@six:9000/db"}: {"clickhouse://u@six:9000/db", "p"},
		{Endpoint: "https://u:p@seven/db", Database: "other", Username: "me", Password: "mine", Replicated: true}: {"clickhouse+https://me@seven/other?replicated=true", "mine"},
		{Endpoint: "u:p@eight:9000"}: {"clickhouse://", ""},
	} {
		at := server.Address()
		if got := [2]string{at, address.Password(at)}; got != want {
			t.Errorf("%s: got %q, want %q", server.Endpoint, got, want)
		}
	}
}
