title: LangSmith
package: langsmith
env:
  - LANGSMITH_TRACING=true
  - LANGSMITH_TRACING_MODE=otel
skips:
  approval: It only calls a model, and has no notion of approval.
gaps:
  - lacks: calls
    turns: [stream]
    why: &streamed A streamed call is written over its parent's span, which it ends, and the run's later calls are lost.
  - lacks: usage
    turns: [stream]
    why: *streamed
  - lacks: answer
    turns: [stream]
    why: *streamed
