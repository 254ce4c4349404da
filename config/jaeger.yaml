# The default, with traces sent to Jaeger as well.
#
#   agentcol --config builtin:jaeger
#
# JAEGER_ENDPOINT  Jaeger's OTLP gRPC port, as host:port, or https://host:port for TLS.
#                  4317 is agentcol's own: on one machine, give Jaeger another, such as 14317
# AGENTCOL_QUEUE   the folder for the queues (default ./agentcol-data)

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
    # Where it looks for requests to stop a run.
    store: ${env:AGENTCOL_DB:-./agentcol.db}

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

  # Keeps a backend's full queue from refusing what SQLite and the others can take.
  best_effort:

exporters:
  # Success means committed, so there is no batch processor or queue in front of it.
  # Nothing is deleted unless you add, say, retention: {max_age: 720h, max_size: 10GB}
  sqlite:
    path: ${env:AGENTCOL_DB:-./agentcol.db}

  # Calls, errors, latency, tokens and cost by agent, model and tool, at /metrics.
  agent_metrics:
    path: ${env:AGENTCOL_DB:-./agentcol.db}

  # Clients' metrics repeat what their spans and logs say, and are not stored.
  nop:

  otlp_grpc/jaeger:
    endpoint: ${env:JAEGER_ENDPOINT}
    tls:
      insecure: true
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
        # Jaeger takes 4 MiB a request. A span that alone is larger is left out.
        max_size: 4000000

extensions:
  # The web UI, the JSON API, MCP, /metrics and /healthz.
  agent_ui:
    endpoint: 127.0.0.1:8765
    path: ${env:AGENTCOL_DB:-./agentcol.db}

  # Prints a diagnosis when a run goes wrong. It calls no model unless you give it one.
  doctor:
    path: ${env:AGENTCOL_DB:-./agentcol.db}

  # Keeps web pages from reaching the OTLP port through your browser, and
  # refuses requests that would take too much memory to decode.
  http_guard:

  # Holds the queues. Only redacted data reaches it.
  file_storage:
    directory: &queue ${env:AGENTCOL_QUEUE:-./agentcol-data}
    create_directory: true
    directory_permissions: "0700"
    # Set a damaged queue aside rather than fail to start: SQLite has the data.
    recreate: true
    # Give the disk space back after an outage.
    compaction:
      directory: *queue
      on_rebound: true
      cleanup_on_start: true

  # Keeps data queued while a backend refuses the key or the path, and warns of outages.
  keep_queued:

service:
  extensions: [http_guard, agent_ui, doctor, file_storage, keep_queued]
  pipelines:
    traces:
      receivers: [otlp, agent_event, agent_log]
      processors: [memory_limiter, agent_span, redact]
      exporters: [sqlite, agent_metrics, best_effort]
    traces/backends:
      receivers: [best_effort]
      exporters: [otlp_grpc/jaeger]
    logs:
      receivers: [otlp]
      processors: [memory_limiter, agent_span, redact]
      exporters: [sqlite]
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
