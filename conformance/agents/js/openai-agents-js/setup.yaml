title: OpenAI Agents
package: "@openai/agents"
delegate: { tool: transfer_to_expert, arguments: {} }
handoff: true
gaps:
  - lacks: [prompt]
    turns: [failure]
    why: The SDK records a call's input only once it is answered.
