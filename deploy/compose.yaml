# agentcol beside Jaeger. From the repository's root:
#
#   export AGENTCOL_INGEST_TOKEN=$(openssl rand -hex 16) AGENTCOL_ADMIN_TOKEN=$(openssl rand -hex 16)
#   docker compose -f deploy/compose.yaml up
#
# agentcol's UI is then at http://127.0.0.1:8765, and Jaeger's at http://127.0.0.1:16686.
name: agentcol

services:
  agentcol:
    build: ..
    image: agentcol
    command:
      - --config=builtin:jaeger
      - --config=builtin:container
      # Merging replaces lists, so these two are given whole.
      - --set=service.extensions=[http_guard, agent_ui, doctor, file_storage, keep_queued, bearertokenauth/ingest]
      - --set=service.pipelines.traces.exporters=[sqlite, agent_metrics, best_effort]
    environment:
      JAEGER_ENDPOINT: jaeger:4317
      AGENTCOL_INGEST_TOKEN: ${AGENTCOL_INGEST_TOKEN:?set it to the token that senders are to give}
      AGENTCOL_ADMIN_TOKEN: ${AGENTCOL_ADMIN_TOKEN:?set it to a token for the UI, of 16 characters or more}
    ports:
      - 127.0.0.1:4317:4317
      - 127.0.0.1:4318:4318
      - 127.0.0.1:4319:4319
      - 127.0.0.1:8765:8765
    volumes:
      - data:/data
    tmpfs:
      - /tmp:mode=1777
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Above memory_limiter's 768 MiB.
    mem_limit: 1g
    restart: unless-stopped

  # Keeps traces in memory. Its OTLP ports are not published, so all that it holds has been redacted.
  jaeger:
    image: jaegertracing/jaeger:2.12.0
    ports:
      - 127.0.0.1:16686:16686
    restart: unless-stopped

volumes:
  data:
