type: redact

status:
  class: processor
  stability:
    beta: [traces, logs, metrics]
