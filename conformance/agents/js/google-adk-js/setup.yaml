title: Google ADK
package: "@google/adk"
delegate: { tool: transfer_to_agent, arguments: { agentName: expert } }
handoff: true
gaps:
  - lacks: [model_failure, prompt]
    turns: [failure]
    why: A call that fails leaves a span with no attributes and no status.
  - lacks: [tool_failure]
    why: The tool's span has no status. agentcol finds the error in what the model is told, as `tool_hidden_error`.
