type: agent_ui

status:
  class: extension
  stability:
    beta: [extension]

tests:
  config:
    endpoint: 127.0.0.1:0
    path: ":memory:"
