"""Takes agentmaker's own events, before its tracer cuts them short."""

import copy
from collections.abc import Callable
from typing import Any

import agentmaker
from agentmaker.core.adapters import gemini
from agentmaker.runtime.execution.run_context import correlation

from agentcol import Event, Run, Tracer, _join_before_export, _number, _parent, _step, current_run

from ._patch import around, on_read

_chosen: Tracer | None = None

# These report their work, model calls included, only if they have a tracer.
_REPORTERS = (
    agentmaker.Harness,
    agentmaker.Memory,
    agentmaker.SmartWriter,
    agentmaker.RagRetriever,
    agentmaker.MultiQueryExpander,
    agentmaker.HyDETransformer,
    agentmaker.LLMContextualizer,
    agentmaker.SyncIndexSync,
)


def tracer(replacement: Tracer | None = None) -> Tracer:
    """The tracer that the hook sends through."""
    global _chosen
    _chosen = replacement or _chosen or Tracer()
    return _chosen


def wrap() -> None:
    _join_before_export(agentmaker.Tracer)  # First, so that it lies beneath _emit and finds nothing to do.
    around(agentmaker.Tracer, "emit", _emit)
    around(gemini, "_gemini_usage", _gemini_usage)
    silent = agentmaker.Tracer(exporters=[])
    for reporter in _REPORTERS:
        on_read(reporter, "tracer", lambda given: silent if given is None else given)


def _gemini_usage(summarise: Callable[[Any], Event], metadata: Any) -> Event:
    """Adds the counts that agentmaker drops, without which the call's price is wrong."""
    return summarise(metadata) | {
        "prompt_tokens_details": {"cached_tokens": getattr(metadata, "cached_content_token_count", None) or 0},
        "completion_tokens_details": {"reasoning_tokens": getattr(metadata, "thoughts_token_count", None) or 0},
    }


def _emit(emit: Callable[[agentmaker.Tracer, Event], None], self: agentmaker.Tracer, event: Event) -> None:
    if run := current_run():
        event = _record(run, event)
    else:
        tracer()._emit(event)
    others = [exporter for exporter in self.exporters if not isinstance(exporter, Tracer)]
    if len(others) < len(self.exporters):
        self = copy.copy(self)
        self.exporters = others
    if others:
        emit(self, event)


def _record(run: Run, event: Event) -> Event:
    """Records an event, and gives it back with its run and number, by which agentcol knows a copy of it in a file."""
    event = event | ({} if "step_index" in event else correlation()) | {"run_id": run.id}
    current = _step.get()
    # One with an origin is a call that a memory or a retriever made, not the harness.
    if current and current.ids["type"] == event.get("type") and "origin" not in event:
        event["step_index"] = current.ids.get("step_index", event.get("step_index"))
        # The call has succeeded, even if a limit that it passed now ends the run.
        current.fields.update({"status": "success"} | event)
    else:
        event |= _number(run)
        run._emit(event | _parent())
    return event
