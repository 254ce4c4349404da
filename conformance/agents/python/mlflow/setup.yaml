title: MLflow Tracing
package: mlflow-skinny
env:
  - OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf
skips:
  approval: It only calls a model, and has no notion of approval.
note: A session given to `update_current_trace` does not reach the spans, so set it as an attribute.
