"""Makes a run of each call of an agent or, inside another run, a step."""

import asyncio
import itertools
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from agentmaker import (
    BaseAgent,
    ExecutionState,
    GuardrailTripwireError,
    Hook,
    PendingAction,
    RunCancelled,
    RunResult,
    Scope,
    current_run_id,
    current_step,
)

from agentcol import Event, Run, Stopped, _within, check, current_run, step

from . import _events
from ._patch import around

Decision = bool | dict[str, bool] | None


@dataclass
class _Turn:
    """One call of an agent's run, stream_run or resume. It can be recorded only once agentmaker has chosen its run id."""

    agent: BaseAgent
    carrier: Mapping[str, str] | None
    decision: Decision = None
    #: A sub-agent's suspension is either passed on to its caller or discarded, so it opens no review.
    nested: bool = field(default_factory=lambda: _turn.get() is not None)
    stack: ExitStack = field(default_factory=ExitStack)
    fields: Event = field(default_factory=dict)
    waiting: bool = False
    #: Set unless the turn is a step of another run.
    run: Run | None = None

    @contextmanager
    def current(self) -> Iterator[None]:
        if _HOOK not in self.agent.hooks:
            self.agent.hooks = [_HOOK, *self.agent.hooks]
        with _within(_turn, self), self.stack:
            yield

    def begin(self, run_id: str | None, prompt: str, scope: Scope | None) -> None:
        if current_run() or run_id is None:
            self.fields = self.stack.enter_context(step("agent_call", name=self.agent.name, input=prompt))
            return
        scope, tracer = scope or Scope(), _events.tracer()
        self.run = Run(tracer, run_id, scope.session, scope.user, (self.carrier or {}).get("traceparent"))
        self.run._agent = tracer._agent or self.agent.name
        self.run._indexes = itertools.repeat(None)  # agentmaker numbers its own events, and keeps the count in its checkpoints.
        self.stack.enter_context(tracer._open(self.run))
        self.stack.enter_context(self._ending(self.run))

    @contextmanager
    def _ending(self, run: Run) -> Iterator[None]:
        end: Event = {"status": "stopped"}
        try:
            yield
            end["status"] = "completed"
        except Stopped:
            raise RunCancelled("agentcol: the run was asked to stop") from None
        except RunCancelled:
            raise
        except Exception as error:
            status = "blocked" if isinstance(error, GuardrailTripwireError) else "error"
            end = {"status": status, "error_type": type(error).__name__, "error": str(error)}
            raise
        finally:
            if not (self.waiting and end["status"] == "completed"):
                run._emit({"type": "run_end"} | self.fields | end)


_turn: ContextVar[_Turn | None] = ContextVar("agentcol_turn", default=None)


def _emit_review(turn: _Turn, action: PendingAction, suspended_at: int, **fields: Any) -> None:
    # The id is made of what a checkpoint holds, so that another process can end the step.
    step_id = f"review:{suspended_at}:{action.call_id}"
    run = current_run()
    if run and not turn.nested:
        run._emit({"type": "human_review", "step_id": step_id, "name": action.tool_name, "input": action.arguments} | fields)


class _Hook(Hook):
    def on_run_start(self, input_text: str, *, scope: Scope | None = None) -> None:
        if turn := _turn.get():
            turn.begin(current_run_id(), input_text, scope)
            if turn.run:
                turn.run._emit({"type": "run_start", "input": input_text})

    def on_interrupt(self, pendings: list[PendingAction], *, scope: Scope | None = None) -> None:
        if turn := _turn.get():
            turn.waiting = True
            for action in pendings:
                _emit_review(turn, action, current_step(), phase="start")

    def on_run_end(self, output: Any, *, scope: Scope | None = None) -> None:
        if turn := _turn.get():
            turn.fields["output"] = BaseAgent._output_text(output)


_HOOK = _Hook()


def wrap() -> None:
    around(BaseAgent, "_scaffold", _scaffold)
    around(BaseAgent, "aresume", _resume)
    around(BaseAgent, "_load_execution_state", _load_state)


@asynccontextmanager
async def _scaffold(
    scaffold: Callable[..., AbstractAsyncContextManager[None]],
    self: BaseAgent,
    prompt: str,
    scope: Any,
    trace_carrier: Any = None,
) -> AsyncIterator[None]:
    with _Turn(self, trace_carrier).current():
        async with scaffold(self, prompt, scope, trace_carrier):
            yield


async def _resume(
    resume: Callable[..., Awaitable[RunResult]], self: BaseAgent, decision: Decision = None, **kwargs: Any
) -> RunResult:
    turn = _Turn(self, kwargs.get("trace_carrier"), decision)
    with turn.current():
        try:
            return await resume(self, decision, **kwargs)
        except Stopped:
            # Its pending actions would otherwise refuse every later run of the scope.
            await self.clear_checkpoint(kwargs.get("scope"))
            raise


async def _load_state(load: Callable[..., Awaitable[ExecutionState]], self: BaseAgent, scope: Scope | None) -> ExecutionState:
    state = await load(self, scope)
    if turn := _turn.get():
        turn.begin(state.run_id, state.input_text, scope)
        for action in state.pending:
            decision = turn.decision.get(action.call_id) if isinstance(turn.decision, dict) else turn.decision
            status = "unfinished" if decision is None else "approved" if decision else "rejected"
            _emit_review(turn, action, state.step, status=status)
        if turn.run:
            # Nobody listened while the run waited, and an approved tool would start before the next poll.
            await asyncio.to_thread(turn.run.tracer._ask, turn.run.id, timeout=2)
            check()
    return state
