# The default, with traces sent to Jaeger as well.
#
#   agentcol --config builtin:jaeger
#
# JAEGER_ENDPOINT  Jaeger's OTLP gRPC port, as host:port, or https://host:port for TLS.
#                  4317 is agentcol's own: on one machine, give Jaeger another, such as 14317
# AGENTCOL_QUEUE   the folder for the queues (default ./agentcol-data)

extends: [builtin:parts/backend]

connectors:
  best_effort:
    # The default is Tempo's limit on a trace, which Jaeger does not have.
    max_trace_bytes: 0

exporters:
  otlp_grpc/jaeger:
    endpoint: ${env:JAEGER_ENDPOINT}
    tls:
      insecure: true
    middlewares: [{id: keep_queued}]
    timeout: 30s
    # Up to 1 GiB waits on disk, across restarts and with no time limit.
    retry_on_failure: {initial_interval: 1s, max_elapsed_time: 0}
    sending_queue:
      storage: file_storage
      sizer: bytes
      queue_size: 1073741824
      num_consumers: 4
      # Jaeger takes 4 MiB a request. A span that alone is larger is left out.
      batch: {flush_timeout: 200ms, min_size: 262144, max_size: 4000000}

service:
  pipelines:
    traces/backends:
      exporters: [otlp_grpc/jaeger]
