title: Google ADK
package: "@google/adk"
delegate: { tool: transfer_to_agent, arguments: { agentName: expert } }
handoff: true
gaps:
  - lacks: [model_failure, prompt]
    turns: [failure]
    why: A call that fails leaves a span with no attributes and no status.
