title: Google ADK
package: google-adk
delegate: {tool: transfer_to_agent, arguments: {agent_name: expert}}
handoff: true
env:
  - OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY
