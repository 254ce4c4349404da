# The default, with Jaeger, Grafana Cloud and Datadog at once. Each has a queue of its own.
#
#   agentcol --config builtin:all
#
# JAEGER_ENDPOINT        Jaeger's OTLP gRPC port, as host:port, or https://host:port for TLS.
#                        4317 is agentcol's own: on one machine, give Jaeger another, such as 14317
# GRAFANA_OTLP_ENDPOINT  the stack's OTLP endpoint: https://otlp-gateway-REGION.grafana.net/otlp
# GRAFANA_INSTANCE_ID    the number shown beside that endpoint
# GRAFANA_TOKEN          an access policy token with traces:write and logs:write
# DD_API_KEY             an API key
# DD_SITE                your Datadog site (default datadoghq.com)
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

  otlp_http/grafana:
    endpoint: ${env:GRAFANA_OTLP_ENDPOINT}
    auth:
      authenticator: basicauth/grafana
    middlewares:
      - id: keep_queued
    timeout: 30s
    retry_on_failure:
      initial_interval: 1s
      max_elapsed_time: 0
    sending_queue:
      storage: file_storage
      sizer: bytes
      queue_size: 1073741824
      num_consumers: 4
      batch:
        flush_timeout: 200ms
        min_size: 262144
        # Tempo takes 4 MiB a request. A span that alone is larger is left out.
        max_size: 4000000

  otlp_http/datadog:
    endpoint: https://otlp.${env:DD_SITE:-datadoghq.com}
    auth:
      authenticator: bearertokenauth/datadog
    headers:
      # Show the spans in LLM Observability.
      dd-otlp-source: llmobs
      # The intake makes no trace metrics unless asked.
      compute_stats: "true"
    middlewares:
      - id: keep_queued
    timeout: 30s
    retry_on_failure:
      initial_interval: 1s
      max_elapsed_time: 0
    sending_queue:
      storage: file_storage
      sizer: bytes
      queue_size: 1073741824
      num_consumers: 4
      batch:
        flush_timeout: 200ms
        min_size: 262144
        # Under the intake's 3.2 MB. A span that alone is larger is left out.
        max_size: 3000000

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

  basicauth/grafana:
    client_auth:
      username: ${env:GRAFANA_INSTANCE_ID}
      password: ${env:GRAFANA_TOKEN}

  # Unlike a plain header, this refuses to start without a key.
  bearertokenauth/datadog:
    header: dd-api-key
    scheme: ""
    token: ${env:DD_API_KEY}

service:
  extensions: [http_guard, agent_ui, doctor, file_storage, keep_queued, basicauth/grafana, bearertokenauth/datadog]
  pipelines:
    traces:
      receivers: [otlp, agent_event, agent_log]
      processors: [memory_limiter, agent_span, redact]
      exporters: [sqlite, agent_metrics, best_effort]
    traces/backends:
      receivers: [best_effort]
      exporters: [otlp_grpc/jaeger, otlp_http/grafana, otlp_http/datadog]
    logs:
      receivers: [otlp]
      processors: [memory_limiter, agent_span, redact]
      exporters: [sqlite, best_effort]
    logs/backends:
      receivers: [best_effort]
      exporters: [otlp_http/grafana]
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
