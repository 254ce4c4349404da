title: LangSmith
package: langsmith
env:
  - LANGSMITH_TRACING=true
  - LANGSMITH_TRACING_MODE=otel
skips:
  approval: It only calls a model, and has no notion of approval.
gaps:
  - lacks: [calls, usage, answer]
    turns: [stream]
    why: A streamed call is written over its parent's span, which it ends, and the run's later calls are lost.
