# The default, with traces sent straight to Datadog's OTLP intake as well.
#
#   agentcol --config builtin:datadog
#
# DD_API_KEY      an API key
# DD_SITE         your Datadog site (default datadoghq.com)
# AGENTCOL_QUEUE  the folder for the queues (default ./agentcol-data)

extends: [builtin:parts/backend]

connectors:
  best_effort:
    # The default is Tempo's limit on a trace, which Datadog does not have.
    max_trace_bytes: 0

exporters:
  otlp_http/datadog:
    endpoint: https://otlp.${env:DD_SITE:-datadoghq.com}
    auth:
      authenticator: bearertokenauth/datadog
    headers:
      # Show the spans in LLM Observability.
      dd-otlp-source: llmobs
      # The intake makes no trace metrics unless asked.
      compute_stats: "true"
    middlewares: [{id: keep_queued}]
    timeout: 30s
    # Up to 1 GiB waits on disk, across restarts and with no time limit.
    retry_on_failure: {initial_interval: 1s, max_elapsed_time: 0}
    sending_queue:
      storage: file_storage
      sizer: bytes
      queue_size: 1073741824
      num_consumers: 4
      # Under the intake's 3.2 MB. A span that alone is larger is left out.
      batch: {flush_timeout: 200ms, min_size: 262144, max_size: 3000000}

extensions:
  # Unlike a plain header, this refuses to start without a key.
  bearertokenauth/datadog:
    header: dd-api-key
    scheme: ""
    token: ${env:DD_API_KEY}

service:
  extensions: [http_guard, agent_ui, doctor, file_storage, keep_queued, bearertokenauth/datadog]
  pipelines:
    traces/backends:
      exporters: [otlp_http/datadog]
