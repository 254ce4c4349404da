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
