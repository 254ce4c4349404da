# The nearest that stock components come to agentcol's job. The file exporter does not sync to disk.
receivers:
  otlp:
    protocols:
      http:
        endpoint: ${env:BENCH_OTLP}
processors:
  redaction:
    allow_all_keys: true
    summary: silent
    blocked_key_patterns: ["(?i)api[_-]?key", "(?i)secret", "(?i)password", "(?i)authorization", "(?i)[_.]token$"]
    blocked_values:
      - "sk-[A-Za-z0-9_-]{16,}"
      - "Bearer [A-Za-z0-9._~+/=-]+"
      - "[A-Za-z0-9_-]{32,}"
      - "/(Users|home)/[^/ ]+"
exporters:
  file:
    path: ./spans.jsonl
  nop:
service:
  pipelines:
    traces:
      receivers: [otlp]
      processors: [redaction]
      exporters: [file]
  telemetry:
    logs: {level: warn}
    metrics: {level: none}
