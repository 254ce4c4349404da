type: keep_queued

status:
  class: extension
  stability:
    beta: [extension]

telemetry:
  metrics:
    extension_keep_queued_set_aside_records:
      enabled: true
      description: Spans and log records that a backend refused, and that were saved on disk.
      stability: beta
      unit: "{record}"
      sum: {value_type: int, monotonic: true}
