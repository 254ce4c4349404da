title: agentmaker
package: agentmaker
note: Its events name no session, so this exporter adds one. agentcol can also [follow or import its files](import.md).
delegate: {tool: ask_expert, arguments: {task: "What is the return policy?"}}
gaps:
  - lacks: [prompt, answer]
    why: Its events hold no messages.
  - lacks: [pause]
    why: No event marks an interrupt.
