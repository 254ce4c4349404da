# builtin:gateway on ClickHouse, with a queue for outages. It keeps nothing else,
# so any number can share a load balancer.
#
#   make clickhouse && bin/agentcol-clickhouse --config deploy/clickhouse/config.yaml
#
# CLICKHOUSE_ENDPOINT    such as tcp://clickhouse:9000, or https://clickhouse:8443
# CLICKHOUSE_DATABASE    default agentcol
# CLICKHOUSE_USER        default "default"
# CLICKHOUSE_PASSWORD    that user's password
# AGENTCOL_INGEST_TOKEN  what senders give as Authorization: Bearer TOKEN
# AGENTCOL_ADMIN_TOKEN   an admin's token for the UI, of 16 characters or more; not needed
#                        after `agentcol-clickhouse token create`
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
    # Nothing is deleted unless you add, say, ttl: 2160h, or retention as for sqlite.
    retry_on_failure:
      # Never give up.
      max_elapsed_time: 0
    # What ClickHouse does not take waits on disk, up to 1 GiB, across restarts.
    sending_queue:
      storage: file_storage
      sizer: bytes
      queue_size: 1073741824
      num_consumers: 4
      # ClickHouse likes few, large inserts.
      batch:
        flush_timeout: 1s
        min_size: 4194304
        max_size: 8388608

extensions:
  file_storage:
    # The queue is the only copy, so success means synced to disk.
    fsync: true

service:
  extensions: [http_guard, agent_ui, doctor, file_storage, bearertokenauth/ingest]
  pipelines:
    traces:
      exporters: [clickhouse, agent_metrics]
    logs:
      exporters: [clickhouse]
