# The default, with traces and logs sent to Grafana Cloud as well.
#
#   agentcol --config builtin:grafana
#
# GRAFANA_OTLP_ENDPOINT  the stack's OTLP endpoint: https://otlp-gateway-REGION.grafana.net/otlp
# GRAFANA_INSTANCE_ID    the number shown beside that endpoint
# GRAFANA_TOKEN          an access policy token with traces:write and logs:write
# AGENTCOL_QUEUE         the folder for the queues (default ./agentcol-data)

extends: [builtin:parts/backend]

exporters:
  otlp_http/grafana:
    endpoint: ${env:GRAFANA_OTLP_ENDPOINT}
    auth:
      authenticator: basicauth/grafana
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

extensions:
  basicauth/grafana:
    client_auth:
      username: ${env:GRAFANA_INSTANCE_ID}
      password: ${env:GRAFANA_TOKEN}

service:
  extensions: [http_guard, agent_ui, doctor, file_storage, keep_queued, basicauth/grafana]
  pipelines:
    traces/backends:
      exporters: [otlp_http/grafana]
    logs:
      exporters: [sqlite, best_effort]
    logs/backends:
      receivers: [best_effort]
      exporters: [otlp_http/grafana]
