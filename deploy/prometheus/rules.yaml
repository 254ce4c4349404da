# Example alerts on agentcol's /metrics. The thresholds are starting points.
#
# A counter appears with its first count, which increase() cannot see, so the rule for secrets
# also fires for a series that is new.
groups:
  - name: agentcol
    rules:
      - alert: AgentRunsFailing
        expr: |
          sum by (agent) (increase(agentcol_failed_runs_total[15m]))
            / sum by (agent) (increase(agentcol_runs_total[15m])) > 0.1
          and sum by (agent) (increase(agentcol_runs_total[15m])) >= 10
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the runs of {{ $labels.agent }} fail."

      - alert: AgentFindingCommon
        expr: |
          sum by (agent, finding) (increase(agentcol_findings_total[15m]))
            / on (agent) group_left sum by (agent) (increase(agentcol_runs_total[15m])) > 0.2
          and on (agent) sum by (agent) (increase(agentcol_runs_total[15m])) >= 10
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the runs of {{ $labels.agent }} have {{ $labels.finding }}."

      - alert: AgentSentSecret
        expr: |
          sum by (agent) (
            increase(agentcol_findings_total{finding="secret_exposed"}[15m]) > 0
            or (agentcol_findings_total{finding="secret_exposed"}
              unless last_over_time(agentcol_findings_total{finding="secret_exposed"}[1h] offset 15m))
          )
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.agent }} sent a credential to a model. Rotate it."

      - alert: AgentSpendingFast
        expr: sum by (agent) (increase(agentcol_cost_usd_total[1h])) > 10
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.agent }} spent ${{ $value | printf "%.2f" }} in an hour.'

      - alert: AgentcolAlertsUndelivered
        expr: sum by (instance) (increase(agentcol_alerts_total{outcome="failed"}[30m])) > 1
        labels: {severity: warning}
        annotations:
          summary: "The webhook of {{ $labels.instance }} does not take its alerts."
