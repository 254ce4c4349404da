type: agent_log

status:
  class: connector
  stability:
    beta: [logs_to_traces]
