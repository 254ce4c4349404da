full:
  endpoint: 127.0.0.1:9000
  path: runs.db
  allowed_hosts: [traces.example]
  require_token: true
  diagnosis:
    provider: ollama
    model: qwen3
  playground:
    endpoint: http://127.0.0.1:8000/v1
    model: my-agent
path must name:
  path: ""
admin_token must be 16:
  admin_token: short
endpoint must be an http:
  playground:
    endpoint: 127.0.0.1:8000
unknown provider:
  diagnosis:
    provider: nobody
