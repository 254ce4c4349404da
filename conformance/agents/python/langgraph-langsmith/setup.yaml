title: LangGraph with LangSmith
package: langsmith
env:
  - LANGSMITH_TRACING=true
  - LANGSMITH_TRACING_MODE=otel
# A call that outlasts one of LangSmith's batches, as real ones do, is exported in another way.
pace: 600ms
