type: sqlite

status:
  class: exporter
  stability:
    beta: [traces, logs]

sending_queue:
  support: omitted
  rationale: Success must mean committed.

tests:
  config:
    path: ":memory:"
