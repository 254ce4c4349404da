agent_span:
  idle_timeout: 10s
  attributes:
    session_id: [app.thread]
    kind: [app.step]
  kinds:
    generation: llm
  prices:
    acme-1.5: {input: 1, output: 2, cache_read: 0.1}
agent_span/no_timeout:
  idle_timeout: 0s
agent_span/no_room:
  max_open_runs: 0
agent_span/misspelt_fact:
  attributes:
    sesion_id: [app.thread]
agent_span/negative_price:
  prices:
    acme: {input: -1}
