# The default, open to other machines: every port has TLS and asks for a token.
# It takes data from sidecars and from agents alike.
#
#   agentcol --config builtin:gateway
#
# AGENTCOL_INGEST_TOKEN  what senders give as Authorization: Bearer TOKEN
# AGENTCOL_ADMIN_TOKEN   an admin's token for the UI, of 16 characters or more; not needed
#                        after `agentcol token create`
# AGENTCOL_TLS_CERT      the certificate file (default ./tls.crt)
# AGENTCOL_TLS_KEY       its key file (default ./tls.key)
# AGENTCOL_HOST          the address to listen on (default 0.0.0.0)

extends: [builtin:container]

receivers:
  otlp:
    protocols:
      grpc:
        tls: &tls
          cert_file: ${env:AGENTCOL_TLS_CERT:-./tls.crt}
          key_file: ${env:AGENTCOL_TLS_KEY:-./tls.key}
          # Picks up a renewed certificate.
          reload_interval: 1h
      http:
        tls: *tls
  agent_event:
    tls: *tls

extensions:
  agent_ui:
    tls: *tls
