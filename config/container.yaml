# The default, on all of a container's addresses. Every port asks for a token.
#
#   agentcol --config builtin:container
#
# AGENTCOL_INGEST_TOKEN  what senders give as Authorization: Bearer TOKEN
# AGENTCOL_ADMIN_TOKEN   an admin's token for the UI, of 16 characters or more; not needed
#                        after `agentcol token create`
# AGENTCOL_HOST          the address to listen on (default 0.0.0.0)
#
# There is no TLS: publish the ports on loopback or behind a proxy, or use builtin:gateway.

extends: [builtin:default]

receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:AGENTCOL_HOST:-0.0.0.0}:4317
        auth: {authenticator: bearertokenauth/ingest}
      http:
        endpoint: ${env:AGENTCOL_HOST:-0.0.0.0}:4318
        # A sidecar takes 20 MiB, and may add a copy of the content under the standard names.
        max_request_body_size: 50331648
        auth: {authenticator: bearertokenauth/ingest}
  agent_event:
    endpoint: ${env:AGENTCOL_HOST:-0.0.0.0}:4319
    auth: {authenticator: bearertokenauth/ingest}

extensions:
  agent_ui:
    endpoint: ${env:AGENTCOL_HOST:-0.0.0.0}:8765
    # On loopback too, where a proxy may stand in front.
    require_token: true
    admin_token: ${env:AGENTCOL_ADMIN_TOKEN:-}

  # To change the token with no gap, list the old and the new under tokens.
  bearertokenauth/ingest:
    token: ${env:AGENTCOL_INGEST_TOKEN}

service:
  extensions: [http_guard, agent_ui, doctor, bearertokenauth/ingest]
