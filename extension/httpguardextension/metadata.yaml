type: http_guard

status:
  class: extension
  stability:
    beta: [extension]

telemetry:
  metrics:
    extension_http_guard_refused_requests:
      enabled: true
      description: OTLP requests refused before decoding, by cause.
      stability: beta
      unit: "{request}"
      sum: {value_type: int, monotonic: true}
