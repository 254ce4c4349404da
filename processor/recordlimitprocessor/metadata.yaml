type: record_limit

status:
  class: processor
  stability:
    beta: [traces, logs]
