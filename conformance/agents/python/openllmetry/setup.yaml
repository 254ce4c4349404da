title: OpenLLMetry
package: traceloop-sdk
env:
  - TRACELOOP_BASE_URL=http://127.0.0.1:4318
skips:
  approval: It only calls a model, and has no notion of approval.
