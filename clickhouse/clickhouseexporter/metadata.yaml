type: clickhouse

status:
  class: exporter
  stability:
    beta: [traces, logs]

sending_queue:
  support: has_overrides
  rationale: Success must mean stored, so a queue is off by default and must be on disk.
  overrides:
    enabled: false
    batch:
      enabled: false

tests:
  # Starting needs a server. The end-to-end tests have one.
  skip_lifecycle: true
  config:
    endpoint: tcp://127.0.0.1:9000
