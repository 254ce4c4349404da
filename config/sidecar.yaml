# A sidecar: it takes data on loopback, masks secrets and forwards to a gateway.
# It has no database and no UI.
#
#   agentcol --config builtin:sidecar
#
# AGENTCOL_GATEWAY       the gateway's OTLP HTTP port, such as https://agentcol.example.com:4318
# AGENTCOL_INGEST_TOKEN  the gateway's ingest token
# AGENTCOL_TLS_CA        the file of the gateway's certificate authority, if that is a private one
# AGENTCOL_QUEUE         the folder for the queues (default ./agentcol-data)

receivers:
  # Traces, logs and metrics from any OpenTelemetry SDK.
  otlp:
    protocols:
      grpc:
        endpoint: 127.0.0.1:4317
        # The stock 4 MiB is less than one batch of long prompts.
        max_recv_msg_size_mib: 20
        middlewares:
          - id: http_guard
      http:
        endpoint: 127.0.0.1:4318
        read_timeout: 1m
        middlewares:
          - id: http_guard

  # JSON events at POST /v1/events. To follow files as well: files: [./logs/*.jsonl]
  agent_event:
    endpoint: 127.0.0.1:4319

processors:
  # Past this, senders are told to try again later.
  memory_limiter:
    check_interval: 500ms
    limit_mib: 768
    spike_limit_mib: 256

  # One vocabulary for every framework, run ids, run roots and prices.
  agent_span:

  # Masks secrets. It comes last, so that nothing reaches an exporter without passing it.
  redact:

connectors:
  # Builds runs from the log events of Claude Code, Codex and Gemini CLI.
  agent_log:

exporters:
  # While the queue is full, senders are told to try again later.
  otlp_http/gateway:
    endpoint: ${env:AGENTCOL_GATEWAY}
    auth:
      authenticator: bearertokenauth/gateway
    tls:
      ca_file: ${env:AGENTCOL_TLS_CA:-}
    middlewares:
      - id: keep_queued
    timeout: 30s
    retry_on_failure:
      initial_interval: 1s
      # Never give up.
      max_elapsed_time: 0
    # Up to 1 GiB waits on disk, across restarts.
    sending_queue:
      storage: file_storage
      sizer: bytes
      queue_size: 1073741824
      num_consumers: 4
      batch:
        flush_timeout: 200ms
        min_size: 262144
        # The gateway takes 20 MiB a request.
        max_size: 20000000

  # Clients' metrics repeat what their spans and logs say, and are not stored.
  nop:

extensions:
  # /healthz and /metrics.
  agent_status:
    endpoint: 127.0.0.1:8765

  # Keeps web pages from reaching the OTLP port through your browser, and
  # refuses requests that would take too much memory to decode.
  http_guard:

  # Holds the queues. Only redacted data reaches it.
  file_storage:
    directory: &queue ${env:AGENTCOL_QUEUE:-./agentcol-data}
    create_directory: true
    directory_permissions: "0700"
    # The queue is the only copy, so success means synced to disk.
    fsync: true
    # Give the disk space back after an outage.
    compaction:
      directory: *queue
      on_rebound: true
      cleanup_on_start: true

  # Keeps data queued while a backend refuses the key or the path, and warns of outages.
  keep_queued:

  bearertokenauth/gateway:
    token: ${env:AGENTCOL_INGEST_TOKEN}

service:
  extensions: [http_guard, agent_status, file_storage, keep_queued, bearertokenauth/gateway]
  pipelines:
    traces:
      receivers: [otlp, agent_event, agent_log]
      processors: [memory_limiter, agent_span, redact]
      exporters: [otlp_http/gateway]
    logs:
      receivers: [otlp]
      processors: [memory_limiter, agent_span, redact]
      exporters: [otlp_http/gateway]
    # What agent_log builds is redacted in the traces pipeline.
    logs/runs:
      receivers: [otlp]
      processors: [memory_limiter]
      exporters: [agent_log]
    metrics:
      receivers: [otlp]
      processors: [memory_limiter, redact]
      exporters: [nop]
  telemetry:
    logs:
      level: warn
      disable_caller: true
      disable_stacktrace: true
      disable_zap_resource: true
