title: LangGraph with LangSmith
package: langsmith
env:
  - LANGSMITH_TRACING=true
  - LANGSMITH_TRACING_MODE=otel
