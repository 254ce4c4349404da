type: agent_event

status:
  class: receiver
  stability:
    beta: [traces]

tests:
  config:
    endpoint: 127.0.0.1:0

telemetry:
  metrics:
    receiver_agent_event_refused_requests:
      enabled: true
      description: Requests of which nothing was taken, by cause.
      stability: beta
      unit: "{request}"
      sum: {value_type: int, monotonic: true}
    receiver_agent_event_rejected_events:
      enabled: true
      description: Events that were left out, by cause.
      stability: beta
      unit: "{event}"
      sum: {value_type: int, monotonic: true}
