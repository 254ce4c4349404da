type: agent_metrics

status:
  class: exporter
  stability:
    beta: [traces]

sending_queue:
  support: omitted
  rationale: It sends nothing.

tests:
  config:
    path: ":memory:"
