title: agentmaker
package: agentmaker
note: >-
  The [one-line hook](agentmaker.md), `agentcol.agentmaker.instrument()`, has none of the gaps below and can stop a run. These lines
  are for plain OTLP. agentmaker's events name no session, so the exporter adds one.
delegate: {tool: ask_expert, arguments: {task: "What is the return policy?"}}
gaps:
  - lacks: [prompt, answer]
    why: Its events hold no messages.
  - lacks: [pause]
    why: No event marks an interrupt.
