package clickhouseexporter_test

import (
	"strings"
	"testing"

	"go.opentelemetry.io/collector/confmap"

	"github.com/agentcol/agentcol/clickhouse/clickhouseexporter"
)

func TestConfig_RefusesWhatWouldLoseRecords(t *testing.T) {
	const endpoint = "endpoint: tcp://u:hunter2@host\n"
	for yaml, want := range map[string]string{
		endpoint + "sending_queue: {storage: file_storage}\nttl: 24h": "",
		"endpoint: u:hunter2@host:9000":                               "endpoint must be",
		endpoint + "ttl: 90":                                          "ttl must be",
		endpoint + "retention: {max_age: 30}":                         "max_age must be",
		endpoint + "sending_queue: {queue_size: 5}":                   "needs a storage",
		endpoint + "sending_queue: {storage: file_storage}\nretry_on_failure: {max_elapsed_time: 5m}": "max_elapsed_time of 0",
	} {
		retrieved, _ := confmap.NewRetrievedFromYAML([]byte(yaml))
		conf, err := retrieved.AsConf()
		config := clickhouseexporter.NewFactory().CreateDefaultConfig()
		if err == nil {
			err = conf.Unmarshal(config)
		}
		if err == nil {
			err = confmap.Validate(config)
		}
		if (err == nil) != (want == "") || (err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2"))) {
			t.Errorf("%s: got %v, want %q", yaml, err, want)
		}
	}
}
