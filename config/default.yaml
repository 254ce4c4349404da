# What agentcol runs with no --config: everything on loopback, stored in SQLite.
# Change one setting with --set, as in --set exporters.sqlite.retention.max_age=720h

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
  # Success means committed, so there is no batch processor or queue in front of it.
  # Nothing is deleted unless you add, say, retention: {max_age: 720h, max_size: 10GB}
  sqlite:
    # The UI, the doctor, the metrics and requests to stop a run all follow this.
    path: ${env:AGENTCOL_DB:-./agentcol.db}

  # Calls, errors, latency, tokens and cost by agent, model and tool, at /metrics.
  agent_metrics:

  # Clients' metrics repeat what their spans and logs say, and are not stored.
  nop:

extensions:
  # The web UI, the JSON API, MCP, /metrics and /healthz.
  agent_ui:
    endpoint: 127.0.0.1:8765

  # Prints a diagnosis when a run goes wrong. It calls no model unless you give it one.
  doctor:

  # Keeps web pages from reaching the OTLP port through your browser, and
  # refuses requests that would take too much memory to decode.
  http_guard:

service:
  extensions: [http_guard, agent_ui, doctor]
  pipelines:
    traces:
      receivers: [otlp, agent_event, agent_log]
      processors: [memory_limiter, agent_span, redact]
      exporters: [sqlite, agent_metrics]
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
