type: agent_span

status:
  class: processor
  stability:
    beta: [traces, logs]
