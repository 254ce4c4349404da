from typing import Any

from agentmaker import OTelExporter, Tracer, current_scope

import otel


class SessionExporter(OTelExporter):
    def export(self, event: dict[str, Any]) -> None:
        scope = current_scope()
        super().export({**event, "session_id": scope and scope.session})


tracer = Tracer(exporters=[SessionExporter()])
