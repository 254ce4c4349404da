# Jaeger v2 in memory, on loopback alone, with no telemetry port.
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:OTLP_ADDRESS}
exporters:
  jaeger_storage_exporter:
    trace_storage: memory
extensions:
  jaeger_storage:
    backends:
      memory:
        memory:
          max_traces: 10000
  jaeger_query:
    storage:
      traces: memory
    http:
      endpoint: ${env:QUERY_ADDRESS}
    grpc:
      endpoint: 127.0.0.1:0
service:
  extensions: [jaeger_storage, jaeger_query]
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [jaeger_storage_exporter]
  telemetry:
    logs:
      level: warn
    metrics:
      level: none
