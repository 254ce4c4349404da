title: LiteLLM
package: litellm
env:
  - USE_OTEL_LITELLM_REQUEST_SPAN=true
skips:
  approval: It only calls a model, and has no notion of approval.
note: >-
  Without the variable, each call overwrites the last on the parent span. Without `litellm_parent_otel_span`, a streamed call
  leaves its run's trace.
