title: OpenAI Agents
package: openai-agents
delegate: {tool: transfer_to_expert, arguments: {}}
handoff: true
note: Without `trace`, the instrumentor drops every span of a run that resumes after an approval.
gaps:
  - lacks: [prompt]
    turns: [failure]
    why: The SDK records a call's input only once it is answered.
