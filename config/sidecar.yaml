# A sidecar: it takes data on loopback, masks secrets and forwards to a gateway.
# It has no database and no UI.
#
#   agentcol --config builtin:sidecar
#
# AGENTCOL_GATEWAY       the gateway's OTLP HTTP port, such as https://agentcol.example.com:4318
# AGENTCOL_INGEST_TOKEN  the gateway's ingest token
# AGENTCOL_TLS_CA        the file of the gateway's certificate authority, if that is a private one
# AGENTCOL_QUEUE         the folder for the queues (default ./agentcol-data)

extends: [builtin:default, builtin:parts/queue]

processors:
  # Refuses at the door a record that has grown past what the gateway takes.
  record_limit:
    max_size: 50000000

exporters:
  # While the queue is full, senders are told to try again later.
  # agent_event finds the gateway by this name, to ask it for requests to stop a run.
  otlp_http/gateway:
    endpoint: ${env:AGENTCOL_GATEWAY}
    auth:
      authenticator: bearertokenauth/gateway
    tls:
      ca_file: ${env:AGENTCOL_TLS_CA:-}
    middlewares: [{id: keep_queued}]
    timeout: 30s
    # Up to 1 GiB waits on disk, across restarts and with no time limit.
    retry_on_failure: {initial_interval: 1s, max_elapsed_time: 0}
    sending_queue:
      storage: file_storage
      sizer: bytes
      queue_size: 1073741824
      num_consumers: 4
      # The gateway takes 48 MiB a request.
      batch: {flush_timeout: 200ms, min_size: 262144, max_size: 50331648}

extensions:
  # /healthz and /metrics.
  agent_status:
    endpoint: 127.0.0.1:8765

  file_storage:
    # The queue is the only copy, so success means synced to disk.
    fsync: true

  # Keeps a batch queued until the gateway takes it, and sets aside on disk what it never will.
  keep_queued:

  bearertokenauth/gateway:
    token: ${env:AGENTCOL_INGEST_TOKEN}

service:
  extensions: [http_guard, agent_status, file_storage, keep_queued, bearertokenauth/gateway]
  pipelines:
    traces:
      processors: [memory_limiter, agent_span, redact, record_limit]
      exporters: [otlp_http/gateway]
    logs:
      processors: [memory_limiter, agent_span, redact, record_limit]
      exporters: [otlp_http/gateway]
