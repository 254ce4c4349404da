title: MLflow Tracing
package: mlflow-skinny
env:
  - OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf
skips:
  approval: It only calls a model, and has no notion of approval.
