title: Langfuse
package: "@langfuse/otel"
env:
  - LANGFUSE_BASE_URL=http://127.0.0.1:4318
  - LANGFUSE_PUBLIC_KEY=unused
  - LANGFUSE_SECRET_KEY=unused
skips:
  approval: It only calls a model, and has no notion of approval.
