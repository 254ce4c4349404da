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

extends: [builtin:jaeger, builtin:grafana, builtin:datadog]

connectors:
  best_effort:
    # Tempo's limit on a trace.
    max_trace_bytes: 5000000

service:
  extensions: [http_guard, agent_ui, doctor, file_storage, keep_queued, basicauth/grafana, bearertokenauth/datadog]
  pipelines:
    traces/backends:
      exporters: [otlp_grpc/jaeger, otlp_http/grafana, otlp_http/datadog]
