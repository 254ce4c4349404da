type: redact

status:
  class: processor
  stability:
    beta: [traces, logs, metrics]

telemetry:
  metrics:
    processor_redact_dropped:
      enabled: true
      description: Values dropped because they could not be cleaned, by cause.
      stability: beta
      unit: "{value}"
      sum: {value_type: int, monotonic: true}
    processor_redact_masked:
      enabled: true
      description: Values masked, by kind.
      stability: beta
      unit: "{value}"
      sum: {value_type: int, monotonic: true}
    processor_redact_truncated:
      enabled: true
      description: Strings cut to max_value_len.
      stability: beta
      unit: "{value}"
      sum: {value_type: int, monotonic: true}
