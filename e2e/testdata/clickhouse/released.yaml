# A gateway that stores in ClickHouse. It has no UI and keeps nothing but its queue,
# so several can share a load balancer. views.sql reads what they store.
#
#   make clickhouse && bin/agentcol-clickhouse --config deploy/clickhouse/config.yaml
#
# CLICKHOUSE_ENDPOINT    such as tcp://clickhouse:9000, or https://clickhouse:8443
# CLICKHOUSE_DATABASE    default agentcol
# CLICKHOUSE_USER        default "default"
# CLICKHOUSE_PASSWORD    that user's password
# AGENTCOL_INGEST_TOKEN  what senders give as Authorization: Bearer TOKEN
# AGENTCOL_TLS_CERT      the certificate file (default ./tls.crt)
# AGENTCOL_TLS_KEY       its key file (default ./tls.key)
# AGENTCOL_HOST          the address to listen on (default 0.0.0.0)
# AGENTCOL_QUEUE         the folder for the queues (default ./agentcol-data)

receivers:
  # Traces, logs and metrics from any OpenTelemetry SDK.
  otlp:
    protocols:
      grpc:
        endpoint: ${env:AGENTCOL_HOST:-0.0.0.0}:4317
        auth:
          authenticator: bearertokenauth/ingest
        tls: &tls
          cert_file: ${env:AGENTCOL_TLS_CERT:-./tls.crt}
          key_file: ${env:AGENTCOL_TLS_KEY:-./tls.key}
          # Picks up a renewed certificate.
          reload_interval: 1h
        # The stock 4 MiB is less than one batch of long prompts.
        max_recv_msg_size_mib: 20
        middlewares:
          - id: http_guard
      http:
        endpoint: ${env:AGENTCOL_HOST:-0.0.0.0}:4318
        auth:
          authenticator: bearertokenauth/ingest
        tls: *tls
        read_timeout: 1m
        middlewares:
          - id: http_guard

  # JSON events at POST /v1/events. To follow files as well: files: [./logs/*.jsonl]
  agent_event:
    endpoint: ${env:AGENTCOL_HOST:-0.0.0.0}:4319
    auth:
      authenticator: bearertokenauth/ingest
    tls: *tls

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
  # ClickHouse must be up at the start, when the tables are made. Later outages are waited out.
  clickhouse:
    endpoint: ${env:CLICKHOUSE_ENDPOINT}
    database: ${env:CLICKHOUSE_DATABASE:-agentcol}
    username: ${env:CLICKHOUSE_USER:-default}
    password: ${env:CLICKHOUSE_PASSWORD:-}
    # Nothing is deleted unless you add, say, ttl: 2160h, before the tables are made.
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
        flush_timeout: 2s
        min_size: 8388608
        # ClickHouse likes few, large inserts.
        max_size: 67108864

  # Clients' metrics repeat what their spans and logs say, and are not stored.
  nop:

extensions:
  # /healthz and /metrics.
  agent_status:
    endpoint: 127.0.0.1:8765

  # Keeps web pages from reaching the OTLP port through your browser, and
  # refuses requests that would take too much memory to decode.
  http_guard:

  # To change the token with no gap, list the old and the new under tokens.
  bearertokenauth/ingest:
    token: ${env:AGENTCOL_INGEST_TOKEN}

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

service:
  extensions: [http_guard, agent_status, file_storage, bearertokenauth/ingest]
  pipelines:
    traces:
      receivers: [otlp, agent_event, agent_log]
      processors: [memory_limiter, agent_span, redact]
      exporters: [clickhouse]
    logs:
      receivers: [otlp]
      processors: [memory_limiter, agent_span, redact]
      exporters: [clickhouse]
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
