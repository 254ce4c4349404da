import litellm

import otel

litellm.callbacks = ["otel"]
