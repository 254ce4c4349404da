package engine

import (
	"cmp"
	"strings"

	"go.opentelemetry.io/collector/confmap"

	"github.com/agentcol/agentcol/internal/address"
	"github.com/agentcol/agentcol/internal/wiring"
)

// DefaultPath is the database of a sqlite exporter that names none.
const DefaultPath = "./agentcol.db"

// Exporters gives the ids of the exporters in use that write a database. In any other build, one of the type clickhouse is contrib's.
func Exporters(conf *confmap.Conf) []string {
	ids := wiring.Used(conf, "exporters", "sqlite")
	if OpenClickHouse != nil {
		ids = append(ids, wiring.Used(conf, "exporters", "clickhouse")...)
	}
	return ids
}

// AddressOf gives the concealed address of the database that one of the Exporters writes.
func AddressOf(conf *confmap.Conf, exporter string) string {
	if strings.HasPrefix(exporter, "sqlite") {
		path, _ := conf.Get("exporters::" + exporter + "::path").(string)
		return address.Conceal(cmp.Or(path, DefaultPath))
	}
	var server address.Server
	if settings, err := conf.Sub("exporters::" + exporter); err == nil {
		_ = settings.Unmarshal(&server, confmap.WithIgnoreUnused()) // The Collector reports a wrong setting.
	}
	return server.Address()
}
