doctor:
  path: agentcol.db
doctor/model:
  path: agentcol.db
  severity: warn
  max_model_calls_per_hour: 5
  model:
    provider: deepseek
    language: Portuguese
    timeout: 30s
doctor/no_path:
  path: ""
doctor/severity:
  path: agentcol.db
  severity: info
doctor/provider:
  path: agentcol.db
  model:
    provider: nobody
doctor/webhook:
  webhook: {url: "https://alerts.example.com/in", format: slack, headers: {Authorization: Bearer x}, ui_url: "https://agentcol.example.com", max_per_hour: 3}
doctor/webhook_url:
  webhook: {url: alerts.example.com/in}
doctor/webhook_format:
  webhook: {url: "https://alerts.example.com/in", format: teams}
