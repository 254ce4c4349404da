title: LangSmith
package: langsmith
env:
  - LANGSMITH_TRACING=true
  - LANGSMITH_TRACING_MODE=otel
skips:
  approval: It only calls a model, and has no notion of approval.
note: >-
  The SDK writes a streamed call that ends within about 250 ms over its parent's span, and can lose the calls after it.
  agentcol then marks the run's totals as a lower bound.
# Real calls take longer than that. At a brisk pace, which calls are lost is a matter of chance.
pace: 700ms
