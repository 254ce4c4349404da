// Package configtest loads the configurations that a component's tests keep in YAML.
package configtest

import (
	"testing"

	"go.opentelemetry.io/collector/confmap/confmaptest"
)

// Load gives one section of testdata/config.yaml over a component's defaults. It does not validate it.
func Load[Config any](t *testing.T, section string, defaults any) *Config {
	t.Helper()
	file, err := confmaptest.LoadConf("testdata/config.yaml")
	if err != nil {
		t.Fatal(err)
	}
	conf, err := file.Sub(section)
	if err != nil {
		t.Fatal(err)
	}
	if err := conf.Unmarshal(defaults); err != nil {
		t.Fatal(err)
	}
	return defaults.(*Config)
}
