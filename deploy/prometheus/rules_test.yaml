# promtool test rules rules_test.yaml
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: Rates need enough runs
    interval: 1m
    input_series:
      - {series: 'agentcol_runs_total{agent="bad"}', values: 0+10x30}
      - {series: 'agentcol_failed_runs_total{agent="bad"}', values: 0+5x30}
      - {series: 'agentcol_findings_total{agent="bad", finding="tool_loop", severity="warn"}', values: 0+3x30}
      - {series: 'agentcol_runs_total{agent="good"}', values: 0+100x30}
      - {series: 'agentcol_failed_runs_total{agent="good"}', values: 0+5x30}
      - {series: 'agentcol_findings_total{agent="good", finding="tool_loop", severity="warn"}', values: 0+3x30}
      - {series: 'agentcol_runs_total{agent="rare"}', values: 0x15 1x15}
      - {series: 'agentcol_failed_runs_total{agent="rare"}', values: 0x15 1x15}
    alert_rule_test:
      - eval_time: 25m
        alertname: AgentRunsFailing
        exp_alerts:
          - exp_labels: {agent: bad, severity: critical}
            exp_annotations: {summary: 50% of the runs of bad fail.}
      - eval_time: 25m
        alertname: AgentFindingCommon
        exp_alerts:
          - exp_labels: {agent: bad, finding: tool_loop, severity: warning}
            exp_annotations: {summary: 30% of the runs of bad have tool_loop.}

  - name: The first secret fires, and so does a later one
    interval: 1m
    input_series:
      - {series: 'agentcol_findings_total{agent="a", finding="secret_exposed", severity="warn"}', values: _x10 1x50 2x30}
    alert_rule_test:
      - {eval_time: 5m, alertname: AgentSentSecret}
      - eval_time: 12m
        alertname: AgentSentSecret
        exp_alerts: &secret
          - exp_labels: {agent: a, severity: critical}
            exp_annotations: {summary: a sent a credential to a model. Rotate it.}
      - {eval_time: 40m, alertname: AgentSentSecret}
      - {eval_time: 65m, alertname: AgentSentSecret, exp_alerts: *secret}

  - name: Spending and delivery
    interval: 1m
    input_series:
      - {series: 'agentcol_cost_usd_total{agent="dear", model="m"}', values: 0+1x90}
      - {series: 'agentcol_cost_usd_total{agent="cheap", model="m"}', values: 0+0.1x90}
      - {series: 'agentcol_alerts_total{instance="down", outcome="failed"}', values: 0+1x90}
      - {series: 'agentcol_alerts_total{instance="up", outcome="sent"}', values: 0+1x90}
    alert_rule_test:
      - eval_time: 80m
        alertname: AgentSpendingFast
        exp_alerts:
          - exp_labels: {agent: dear, severity: warning}
            exp_annotations: {summary: dear spent $60.00 in an hour.}
      - eval_time: 80m
        alertname: AgentcolAlertsUndelivered
        exp_alerts:
          - exp_labels: {instance: down, severity: warning}
            exp_annotations: {summary: The webhook of down does not take its alerts.}
