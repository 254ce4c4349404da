# ClickHouse and two gateways. From the repository's root:
#
#   export CLICKHOUSE_PASSWORD=$(openssl rand -hex 16)
#   export AGENTCOL_INGEST_TOKEN=$(openssl rand -hex 16) AGENTCOL_ADMIN_TOKEN=$(openssl rand -hex 16)
#   docker compose -f deploy/clickhouse/compose.yaml up
#
# The first gateway has the usual ports, with the UI at http://127.0.0.1:8765, and the second has
# each plus 10000. Send to either. There is no TLS and no queue: config.yaml, beside this file, has both.
name: agentcol-clickhouse

x-gateway: &gateway
  build:
    context: ../..
    args:
      MODULE: clickhouse
      COMMAND: agentcol-clickhouse
  command: [--config=builtin:container]
  environment:
    AGENTCOL_DB: clickhouse://agentcol@clickhouse:9000/agentcol
    CLICKHOUSE_PASSWORD: &password ${CLICKHOUSE_PASSWORD:?set it to a password for ClickHouse}
    AGENTCOL_INGEST_TOKEN: ${AGENTCOL_INGEST_TOKEN:?set it to the token that senders are to give}
    AGENTCOL_ADMIN_TOKEN: ${AGENTCOL_ADMIN_TOKEN:?set it to a token for the UI, of 16 characters or more}
  depends_on:
    clickhouse:
      condition: service_healthy
  tmpfs:
    - /tmp:mode=1777
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Above memory_limiter's 768 MiB.
  mem_limit: 1g
  restart: unless-stopped

services:
  gateway-1:
    <<: *gateway
    ports: ["127.0.0.1:4317:4317", "127.0.0.1:4318:4318", "127.0.0.1:4319:4319", "127.0.0.1:8765:8765"]

  gateway-2:
    <<: *gateway
    ports: ["127.0.0.1:14317:4317", "127.0.0.1:14318:4318", "127.0.0.1:14319:4319", "127.0.0.1:18765:8765"]

  # Its ports are not published. For SQL: docker compose -f deploy/clickhouse/compose.yaml exec clickhouse clickhouse-client
  clickhouse:
    image: clickhouse/clickhouse-server:26.12
    environment:
      CLICKHOUSE_USER: agentcol
      CLICKHOUSE_PASSWORD: *password
    volumes:
      - data:/var/lib/clickhouse
    ulimits:
      nofile: 262144
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8123/ping"]
      interval: 5s
      retries: 30
    restart: unless-stopped

volumes:
  data:
