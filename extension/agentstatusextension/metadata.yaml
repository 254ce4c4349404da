type: agent_status

status:
  class: extension
  stability:
    beta: [extension]

tests:
  config:
    endpoint: 127.0.0.1:0
