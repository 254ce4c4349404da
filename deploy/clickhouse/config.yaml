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

extends: [builtin:gateway, builtin:parts/queue]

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

extensions:
  # /healthz and /metrics.
  agent_status:
    endpoint: 127.0.0.1:8765

  file_storage:
    # The queue is the only copy, so success means synced to disk.
    fsync: true

service:
  extensions: [http_guard, agent_status, file_storage, bearertokenauth/ingest]
  pipelines:
    traces:
      exporters: [clickhouse]
    logs:
      exporters: [clickhouse]
