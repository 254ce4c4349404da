title: LiteLLM
package: litellm
note: Without `litellm_parent_otel_span`, each call overwrites the last on the parent span, and a streamed call leaves its run's trace.
skips:
  approval: It only calls a model, and has no notion of approval.
