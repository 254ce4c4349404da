import litellm
import otel  # noqa: F401

litellm.callbacks = ["otel"]
