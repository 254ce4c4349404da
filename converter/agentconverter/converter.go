// Package agentconverter completes a configuration with what follows from its
// database's exporter: where the other components find the database, which
// processors stand in front of it, and where uploads enter. For a sidecar, it
// says where to ask for requests to stop.
package agentconverter

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"go.opentelemetry.io/collector/confmap"
	"go.uber.org/zap"

	"github.com/agentcol/agentcol/internal/engine"
	"github.com/agentcol/agentcol/internal/wiring"
)

// NewFactory gives the factory of the converter.
func NewFactory() confmap.ConverterFactory {
	return confmap.NewConverterFactory(func(set confmap.ConverterSettings) confmap.Converter { return converter{set.Logger} })
}

type converter struct{ logger *zap.Logger }

// readers are the settings with which other components name the database.
var readers = []struct{ section, typ, setting string }{
	{"extensions", "agent_ui", "path"}, {"extensions", "doctor", "path"},
	{"exporters", "agent_metrics", "path"}, {"receivers", "agent_event", "store"},
}

func (c converter) Convert(_ context.Context, conf *confmap.Conf) error {
	changes := map[string]any{}
	exporters := engine.Exporters(conf)
	for _, id := range exporters {
		chain, err := json.Marshal(anchored(wiring.ChainInto(conf, id)))
		if err != nil {
			return err
		}
		changes["exporters::"+id+"::processors"] = string(chain)
	}
	if len(exporters) == 1 {
		c.shareDatabase(conf, exporters[0], changes)
	}
	for _, ui := range wiring.Used(conf, "extensions", "agent_ui") {
		path := cmp.Or(changes["extensions::"+ui+"::path"], conf.Get("extensions::"+ui+"::path"), any(engine.DefaultPath))
		if i := slices.IndexFunc(exporters, func(id string) bool { return engine.AddressOf(conf, id) == path }); i >= 0 {
			addUploads(conf, exporters[i], changes)
			break
		}
	}
	shareGateway(conf, changes)
	return conf.Merge(confmap.NewFromStringMap(changes))
}

// anchored makes the chain's file names hold in any folder.
func anchored(chain wiring.Chain) wiring.Chain {
	for _, p := range chain.Of(wiring.AgentSpan) {
		if file, _ := p.Settings["prices_file"].(string); file != "" {
			if absolute, err := filepath.Abs(file); err == nil {
				p.Settings["prices_file"] = absolute
			}
		}
	}
	return chain
}

// shareDatabase gives the exporter's path to the components that have none but the usual one.
func (c converter) shareDatabase(conf *confmap.Conf, exporter string, changes map[string]any) {
	path, usual := engine.AddressOf(conf, exporter), cmp.Or(os.Getenv("AGENTCOL_DB"), engine.DefaultPath)
	for _, r := range readers {
		for _, id := range wiring.Used(conf, r.section, r.typ) {
			key := r.section + "::" + id + "::" + r.setting
			switch own := conf.Get(key); own {
			case nil, usual, path:
				changes[key] = path
			case "":
			default:
				c.logger.Warn("This setting names another database than the exporter writes; leave it out to use that one", zap.String("setting", key))
			}
		}
	}
}

// addUploads puts an agent_upload receiver beside the receivers that lead to the exporter.
func addUploads(conf *confmap.Conf, exporter string, changes map[string]any) {
	pipelines := wiring.Into(conf, exporter)
	for _, pair := range [][2]string{{"agent_event", "agent_upload/events"}, {"otlp", "agent_upload"}} {
		typ, upload := pair[0], pair[1]
		if slices.Contains(wiring.Used(conf, "receivers", "agent_upload"), upload) {
			continue // The user has placed it.
		}
		var first string
		for _, pipeline := range pipelines {
			key := pipeline + "::receivers"
			listed := wiring.Listed(conf, key, typ)
			if first == "" && len(listed) > 0 {
				first = listed[0]
			}
			if slices.Contains(listed, first) {
				receivers, changed := changes[key].([]any)
				if !changed {
					receivers, _ = conf.Get(key).([]any)
				}
				changes[key], changes["receivers::"+upload] = append(receivers, upload), nil
			}
		}
	}
}
