// Package wiring reads which components a Collector configuration puts to use.
package wiring

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/confmap"
)

// Pipelines gives the key of each pipeline, such as service::pipelines::traces, in order of name.
func Pipelines(conf *confmap.Conf) []string {
	const section = "service::pipelines"
	pipelines, _ := conf.Get(section).(map[string]any)
	var keys []string
	for _, name := range slices.Sorted(maps.Keys(pipelines)) {
		keys = append(keys, section+"::"+name)
	}
	return keys
}

// All gives the ids in the list at key.
func All(conf *confmap.Conf, key string) (ids []string) {
	list, _ := conf.Get(key).([]any)
	for _, item := range list {
		ids = append(ids, fmt.Sprint(item))
	}
	return ids
}

// Listed gives the ids of one type in the list at key, in their order.
func Listed(conf *confmap.Conf, key, typ string) []string {
	return slices.DeleteFunc(All(conf, key), func(id string) bool { return id != typ && !strings.HasPrefix(id, typ+"/") })
}

// Used gives the ids of one type that the service names under a section:
// extensions, receivers, processors or exporters.
func Used(conf *confmap.Conf, section, typ string) []string {
	var ids []string
	for _, key := range append(Pipelines(conf), "service") {
		ids = append(ids, Listed(conf, key+"::"+section, typ)...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
