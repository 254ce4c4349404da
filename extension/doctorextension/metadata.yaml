type: doctor

status:
  class: extension
  stability:
    beta: [extension]

tests:
  config:
    path: ":memory:"

telemetry:
  metrics:
    alerts_total:
      enabled: true
      prefix: agentcol_
      description: Posts to the webhook, by their outcome.
      stability: beta
      unit: "{post}"
      sum: {value_type: int, monotonic: true}
    findings_total:
      enabled: true
      prefix: agentcol_
      description: Runs that ended with a finding, once for each code.
      stability: beta
      unit: "{run}"
      sum: {value_type: int, monotonic: true}
