type: best_effort

status:
  class: connector
  stability:
    beta: [traces_to_traces, logs_to_logs]
