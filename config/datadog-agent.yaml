# The default, with traces sent to a Datadog Agent as well.
#
#   agentcol --config builtin:datadog-agent
#
# DD_OTLP_ENDPOINT  the Agent's otlp_config.receiver.protocols.http.endpoint, as a URL.
#                   4318 is agentcol's own: on one machine, use another, such as http://127.0.0.1:14318
# AGENTCOL_QUEUE    the folder for the queues (default ./agentcol-data)

extends: [builtin:parts/backend]

connectors:
  best_effort:
    # The default is Tempo's limit on a trace, which Datadog does not have.
    max_trace_bytes: 0

exporters:
  otlp_http/datadog_agent:
    endpoint: ${env:DD_OTLP_ENDPOINT}
    middlewares: [{id: keep_queued}]
    timeout: 30s
    # Up to 1 GiB waits on disk, across restarts and with no time limit.
    retry_on_failure: {initial_interval: 1s, max_elapsed_time: 0}
    sending_queue:
      storage: file_storage
      sizer: bytes
      queue_size: 1073741824
      num_consumers: 4
      # Under Datadog's 3.2 MB. A span that alone is larger is left out.
      batch: {flush_timeout: 200ms, min_size: 262144, max_size: 3000000}

service:
  pipelines:
    traces/backends:
      exporters: [otlp_http/datadog_agent]
