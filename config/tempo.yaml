# The default, with traces sent to your own Tempo as well.
#
#   agentcol --config builtin:tempo
#
# TEMPO_ENDPOINT  the distributor's OTLP HTTP port, such as http://tempo:4318.
#                 4318 is agentcol's own: on one machine, give Tempo another
# TEMPO_TENANT    the tenant, if Tempo has several
# AGENTCOL_QUEUE  the folder for the queues (default ./agentcol-data)
#
# Tempo cuts attributes, and so prompts, at 2 KB unless you raise its max_attribute_bytes.

extends: [builtin:parts/backend]

exporters:
  otlp_http/tempo:
    endpoint: ${env:TEMPO_ENDPOINT}
    headers:
      X-Scope-OrgID: ${env:TEMPO_TENANT:-single-tenant}
    middlewares: [{id: keep_queued}]
    timeout: 30s
    # Up to 1 GiB waits on disk, across restarts and with no time limit.
    retry_on_failure: {initial_interval: 1s, max_elapsed_time: 0}
    sending_queue:
      storage: file_storage
      sizer: bytes
      queue_size: 1073741824
      num_consumers: 4
      # Tempo takes 4 MiB a request. A span that alone is larger is left out.
      batch: {flush_timeout: 200ms, min_size: 262144, max_size: 4000000}

service:
  pipelines:
    traces/backends:
      exporters: [otlp_http/tempo]
