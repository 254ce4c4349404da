package clickhouseexporter

import (
	"errors"
	"time"

	"go.opentelemetry.io/collector/config/configoptional"
	"go.opentelemetry.io/collector/config/configretry"
	"go.opentelemetry.io/collector/exporter/exporterhelper"

	"github.com/agentcol/agentcol/internal/address"
	"github.com/agentcol/agentcol/internal/keeping"
)

// Config configures the clickhouse exporter.
type Config struct {
	address.Server `mapstructure:",squash"`
	// TTL has ClickHouse itself drop each day so long after its end. 0 is never.
	TTL            time.Duration `mapstructure:"ttl"`
	keeping.Config `mapstructure:",squash"`

	// Queue takes what ClickHouse does not. Timeout and Retry are for sending it from there.
	Queue   configoptional.Optional[exporterhelper.QueueBatchConfig] `mapstructure:"sending_queue"`
	Timeout exporterhelper.TimeoutConfig                             `mapstructure:",squash"`
	Retry   configretry.BackOffConfig                                `mapstructure:"retry_on_failure"`
}

// Validate checks the settings.
func (c *Config) Validate() error {
	switch queue := c.Queue.Get(); {
	case c.Address() == address.Unreadable || !address.IsClickHouse(c.Address()):
		return errors.New("endpoint must be an address such as tcp://clickhouse:9000 or https://clickhouse:8443")
	case c.TTL != 0 && c.TTL < time.Hour:
		return errors.New("ttl must be an hour or more, with a unit, as in 2160h")
	case queue != nil && queue.StorageID == nil:
		return errors.New("sending_queue needs a storage, or what it holds would be acknowledged and then lost with the process")
	case queue != nil && (!c.Retry.Enabled || c.Retry.MaxElapsedTime != 0):
		return errors.New("with a sending_queue, retry_on_failure must be on and have a max_elapsed_time of 0, or a long outage would lose what was acknowledged")
	}
	_, err := c.Settings(nil)
	return err
}
