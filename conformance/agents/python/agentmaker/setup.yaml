title: agentmaker
package: agentmaker
delegate: {tool: ask_expert, arguments: {task: "What is the return policy?"}}
gaps:
  - lacks: [prompt, answer]
    why: Its events hold no messages.
  - lacks: [pause]
    why: No event marks an interrupt.
