"""Makes steps of model calls, tool calls, confirmations and guardrails, and interrupts calls at a stop."""

import asyncio
import inspect
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

from agentmaker import BaseAgent, GuardrailTripwireError, Harness, LLMResponse, Tool, ToolResponse
from agentmaker.runtime.execution.run_context import check_limits

from agentcol import Event, Stopped, _step, _within, check, current_run, step

from ._patch import around, on_read


def wrap() -> None:
    around(Harness, "acall_llm", _call_model)
    around(Harness, "astream_llm", _stream_model)
    around(Harness, "aexec_tool", _call_tool)
    around(BaseAgent, "_check_guardrails", _check_guardrails)
    on_read(Harness, "confirm", lambda confirm: confirm and _as_review(confirm))


@contextmanager
def _interruptible() -> Iterator[None]:
    """Cancels what the block awaits when the run is asked to stop, and raises Stopped in its place."""
    run, task, loop = current_run(), asyncio.current_task(), asyncio.get_running_loop()
    if run is None or task is None:
        yield
        return
    cancelled = False

    def cancel() -> None:
        nonlocal cancelled
        if interrupt in run._on_stop:
            cancelled = task.cancel()

    def interrupt() -> None:
        with suppress(RuntimeError):  # The loop has closed since.
            loop.call_soon_threadsafe(cancel)

    run._on_stop.add(interrupt)
    try:
        check()
        yield
    except asyncio.CancelledError:
        if cancelled:
            raise Stopped from None
        raise
    finally:
        run._on_stop.discard(interrupt)
        if cancelled:
            task.uncancel()


def _model_step(harness: Harness) -> AbstractContextManager[Event]:
    check_limits("llm")  # A call that the run's policy forbids is no step.
    return step("llm_call", model=getattr(harness.llm, "model", None), provider=getattr(harness.llm, "provider", None))


def _answer(reply: LLMResponse) -> Event:
    message = {"role": "assistant", "content": reply.content} | ({"tool_calls": reply.tool_calls} if reply.tool_calls else {})
    return {"output": [message], "response_id": getattr(reply.raw, "id", None)}


async def _call_model(call: Callable[..., Awaitable[LLMResponse]], self: Harness, messages: Any, **kwargs: Any) -> LLMResponse:
    with _model_step(self) as fields, _interruptible():
        fields["input"] = messages  # Only now, so that the history is not sent with the step's start as well.
        reply = await call(self, messages, **kwargs)
        fields.update(_answer(reply))
        return reply


async def _stream_model(
    call: Callable[..., AsyncGenerator[str | LLMResponse]], self: Harness, messages: Any, **kwargs: Any
) -> AsyncGenerator[str | LLMResponse]:
    outer = _step.get()
    with _model_step(self) as fields:
        fields["input"] = messages
        own, stream, texts = _step.get(), call(self, messages, **kwargs), []
        try:
            while True:
                with _interruptible():
                    piece = await anext(stream, None)
                if piece is None:
                    return
                if isinstance(piece, str):
                    texts.append(piece)
                else:
                    fields.update(_answer(piece))
                with _within(_step, outer):  # The reader shares this context, and its work is no part of the call.
                    yield piece
        except Exception:
            # agentmaker reports a stream that broke just as it does one that ended.
            fields["status"] = "error"
            raise
        finally:
            fields.setdefault("output", "".join(texts))
            with _within(_step, own):
                await stream.aclose()


async def _call_tool(
    call: Callable[..., Awaitable[ToolResponse]], self: Harness, name: str, parameters: Event, **kwargs: Any
) -> ToolResponse:
    call_id, decisions = kwargs.get("call_id"), kwargs.get("decisions")
    tool = self.tool_registry.get(name) if self.tool_registry is not None else None
    if decisions is not None and decisions.get(call_id) is None and tool and tool.needs_confirmation(parameters):
        check()
        return await call(self, name, parameters, **kwargs)  # It does not run, but suspends its agent.
    check_limits("tool")
    with step("tool_call", tool=name, params=parameters, tool_call_id=call_id), _interruptible():
        return await call(self, name, parameters, **kwargs)


def _as_review(confirm: Callable[[Tool, Event], Any]) -> Callable[[Tool, Event], Awaitable[bool]]:
    async def review(tool: Tool, parameters: Event) -> bool:
        with step("human_review", name=tool.name, input=parameters) as fields:
            answer = await asyncio.to_thread(confirm, tool, parameters)
            approved = bool(await answer if inspect.isawaitable(answer) else answer)
            fields["status"] = "approved" if approved else "rejected"
        check()  # A person may take longer than a stop does.
        return approved

    return review


async def _check_guardrails(
    call: Callable[..., Awaitable[None]], self: BaseAgent, guardrails: Any, text: str, stage: str
) -> None:
    for guardrail in guardrails:
        name = getattr(getattr(guardrail, "_fn", None), "__name__", type(guardrail).__name__)
        with step("guardrail", name=f"{stage} guardrail" if name == "<lambda>" else name, stage=stage, input=text) as fields:
            try:
                await call(self, [guardrail], text, stage)
            except GuardrailTripwireError as error:
                fields.update(status="blocked", output=str(error))
                raise
            fields["status"] = "allowed"
