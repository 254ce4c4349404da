# builder-config.yaml, plus contrib's ClickHouse exporter. `make clickhouse` builds
# it; paths are relative to the repository's root.
dist:
  name: agentcol-clickhouse
  description: An OpenTelemetry Collector for AI agents, with ClickHouse
  output_path: ./_build/clickhouse

receivers:
  - gomod: github.com/agentcol/agentcol v0.0.0
    import: github.com/agentcol/agentcol/receiver/agenteventreceiver
    path: .
  - gomod: github.com/agentcol/agentcol v0.0.0
    import: github.com/agentcol/agentcol/receiver/agentuploadreceiver
    path: .
  - gomod: go.opentelemetry.io/collector/receiver/otlpreceiver v0.165.0

processors:
  - gomod: github.com/agentcol/agentcol v0.0.0
    import: github.com/agentcol/agentcol/processor/agentspanprocessor
    path: .
  - gomod: github.com/agentcol/agentcol v0.0.0
    import: github.com/agentcol/agentcol/processor/redactprocessor
    path: .
  - gomod: github.com/agentcol/agentcol v0.0.0
    import: github.com/agentcol/agentcol/processor/recordlimitprocessor
    path: .
  - gomod: go.opentelemetry.io/collector/processor/memorylimiterprocessor v0.165.0

exporters:
  - gomod: github.com/agentcol/agentcol v0.0.0
    import: github.com/agentcol/agentcol/exporter/sqliteexporter
    path: .
  - gomod: github.com/agentcol/agentcol v0.0.0
    import: github.com/agentcol/agentcol/exporter/agentmetricsexporter
    path: .
  - gomod: go.opentelemetry.io/collector/exporter/otlpexporter v0.165.0
  - gomod: go.opentelemetry.io/collector/exporter/otlphttpexporter v0.165.0
  - gomod: go.opentelemetry.io/collector/exporter/debugexporter v0.165.0
  - gomod: go.opentelemetry.io/collector/exporter/nopexporter v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/clickhouseexporter v0.165.0

connectors:
  - gomod: github.com/agentcol/agentcol v0.0.0
    import: github.com/agentcol/agentcol/connector/agentlogconnector
    path: .
  - gomod: github.com/agentcol/agentcol v0.0.0
    import: github.com/agentcol/agentcol/connector/besteffortconnector
    path: .
  - gomod: go.opentelemetry.io/collector/connector/forwardconnector v0.165.0

extensions:
  - gomod: github.com/agentcol/agentcol v0.0.0
    import: github.com/agentcol/agentcol/extension/agentuiextension
    path: .
  - gomod: github.com/agentcol/agentcol v0.0.0
    import: github.com/agentcol/agentcol/extension/doctorextension
    path: .
  - gomod: github.com/agentcol/agentcol v0.0.0
    import: github.com/agentcol/agentcol/extension/httpguardextension
    path: .
  - gomod: github.com/agentcol/agentcol v0.0.0
    import: github.com/agentcol/agentcol/extension/agentstatusextension
    path: .
  - gomod: github.com/agentcol/agentcol v0.0.0
    import: github.com/agentcol/agentcol/extension/keepqueuedextension
    path: .
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/storage/filestorage v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/bearertokenauthextension v0.165.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/basicauthextension v0.165.0

# The stock telemetry, with its metrics at /metrics on agentcol's own port.
telemetry:
  gomod: github.com/agentcol/agentcol v0.0.0
  import: github.com/agentcol/agentcol/telemetry/agenttelemetry
  path: .

providers:
  - gomod: go.opentelemetry.io/collector/confmap/provider/envprovider v1.71.0
  - gomod: github.com/agentcol/agentcol v0.0.0
    import: github.com/agentcol/agentcol/provider/builtinprovider
    path: .
  # The stock one, and `extends` as well.
  - gomod: github.com/agentcol/agentcol v0.0.0
    import: github.com/agentcol/agentcol/provider/fileprovider
    path: .
  - gomod: go.opentelemetry.io/collector/confmap/provider/yamlprovider v1.71.0

converters:
  - gomod: github.com/agentcol/agentcol v0.0.0
    import: github.com/agentcol/agentcol/converter/agentconverter
    path: .
