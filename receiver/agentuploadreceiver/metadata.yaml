type: agent_upload

status:
  class: receiver
  stability:
    beta: [traces, logs]
