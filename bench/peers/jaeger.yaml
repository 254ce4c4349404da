# Jaeger v2 on Badger. It has no batch processor, so that an answer means written, and it does not sync to disk.
receivers:
  otlp:
    protocols:
      http:
        endpoint: ${env:BENCH_OTLP}
extensions:
  jaeger_storage:
    backends:
      main:
        badger:
          directories: {keys: ./keys, values: ./values}
          ephemeral: false
exporters:
  jaeger_storage_exporter:
    trace_storage: main
service:
  extensions: [jaeger_storage]
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [jaeger_storage_exporter]
  telemetry:
    logs: {level: warn}
    metrics: {level: none}
