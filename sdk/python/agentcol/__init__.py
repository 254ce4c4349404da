"""Reports an agent's runs to agentcol, and lets agentcol stop them.

    tracer = Tracer(agent="support")
    with tracer.run(question, session_id="chat-7") as run:
        with step("tool_call", tool="search", params={"q": question}) as fields:
            fields["result"] = search(question)
        run.output = answer

This file needs Python 3.10 and nothing else, not even the rest of its package, so a project may keep a copy of it.
"""

import atexit
import functools
import itertools
import json
import logging
import os
import secrets
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote, urlsplit

__all__ = ["Attributes", "Event", "Run", "Stopped", "Tracer", "check", "current_run", "label", "set_attributes", "step"]

Event = dict[str, Any]
#: Short values by which runs are selected and grouped, such as "task" or "version".
Attributes = Mapping[str, str | float | bool]
_T = TypeVar("_T")

_BATCH_BYTES = 1 << 20
_MAX_VALUE_BYTES = 4 << 20


class Stopped(BaseException):
    """Unwinds a run that was asked to stop, as far as the end of its `with` block.

    Like KeyboardInterrupt, it passes through an agent's `except Exception`.
    """


@dataclass(eq=False)
class Run:
    """One execution of an agent."""

    tracer: "Tracer"
    id: str
    session_id: str | None
    user_id: str | None
    traceparent: str | None
    output: Any = None
    #: Set when the run is asked to stop. A long step can wait on it, then call check().
    stopped: threading.Event = field(default_factory=threading.Event)
    _indexes: Iterator[int | None] = field(default_factory=lambda: itertools.count(1))
    _agent: str | None = None
    #: Attributes that go with the next event.
    _unsent: deque[Attributes] = field(default_factory=deque)
    #: Called from another thread when the run is asked to stop.
    _on_stop: set[Callable[[], None]] = field(default_factory=set)

    def _emit(self, event: Event) -> None:
        ids = {"run_id": self.id, "session_id": self.session_id, "user_id": self.user_id, "traceparent": self.traceparent}
        attributes: Event = {}
        with self.tracer._changed:
            while self._unsent:
                attributes.update(self._unsent.popleft())
        given = {key: value for key, value in {"agent": self._agent, "attributes": attributes}.items() if value}
        self.tracer._emit(given | event | {key: value for key, value in ids.items() if value})


class _Step(NamedTuple):
    ids: Event
    fields: Event


_run: ContextVar[Run | None] = ContextVar("agentcol_run", default=None)
_step: ContextVar[_Step | None] = ContextVar("agentcol_step", default=None)


@contextmanager
def _within(variable: ContextVar[_T], value: _T) -> Iterator[None]:
    # Not reset(), which fails when an abandoned generator is closed from another context.
    outer = variable.get()
    variable.set(value)
    try:
        yield
    finally:
        variable.set(outer)


def current_run() -> Run | None:
    """The run that this code is inside. Tasks inherit it; threads need contextvars.copy_context()."""
    return _run.get()


def check() -> None:
    """Raises Stopped if the current run was asked to stop."""
    if (run := _run.get()) and run.stopped.is_set():
        raise Stopped


def set_attributes(attributes: Attributes) -> None:
    """Adds attributes to the current run, if there is one. They are sent with its next event."""
    if run := _run.get():
        run._unsent.append(dict(attributes))


def label(name: str, value: str | float, note: str | None = None) -> None:
    """Labels the current run, if there is one."""
    if run := _run.get():
        run.tracer.label(run.id, name, value, note)


@contextmanager
def step(event_type: str, /, **fields: Any) -> Iterator[Event]:
    """Times a block as one step of the current run, and yields the event's fields to add to."""
    run = _run.get()
    if run is None:
        yield fields
        return
    check()
    ids = {"type": event_type, "step_id": secrets.token_hex(8), **_place(run)}
    run._emit(fields | ids | {"phase": "start"})
    started = time.monotonic()
    try:
        with _within(_step, _Step(ids, fields)):
            yield fields
    except Exception as error:
        fields.update(status=fields.get("status", "error"), error_type=type(error).__name__, error=str(error))
        raise
    except BaseException:
        fields["status"] = "stopped"
        raise
    finally:
        run._emit({"status": "success"} | fields | ids | {"latency_ms": (time.monotonic() - started) * 1000})


def _place(run: Run) -> Event:
    return _number(run) | _parent()


def _number(run: Run) -> Event:
    index = next(run._indexes)
    return {"step_index": index} if index else {}


def _parent() -> Event:
    parent = _step.get()
    return {"parent_step_id": parent.ids["step_id"]} if parent else {}


@functools.cache
def _join_before_export(agentmaker_tracer: Any) -> None:
    """Has an event join the current run before any of agentmaker's exporters sees it.

    A file beside our exporter then names the same run and step, and so adds nothing when it is imported.
    """
    emit = agentmaker_tracer.emit

    def joined(self: Any, event: Event) -> None:
        run = _run.get()
        if run and any(isinstance(exporter, Tracer) for exporter in self.exporters):
            event = event | {"run_id": run.id} | _number(run)
        emit(self, event)

    agentmaker_tracer.emit = joined


def _line(event: Event) -> bytes:
    event = {"event_id": secrets.token_hex(8), "timestamp": time.time_ns()} | event
    return ("{" + ",".join(f"{json.dumps(str(key))}:{_encode(value)}" for key, value in event.items()) + "}\n").encode()


def _encode(value: Any) -> str:
    try:
        text = json.dumps(value, default=str)
    except Exception:  # noqa: BLE001 - no value of the agent's may fail the agent.
        return json.dumps(f"[{type(value).__name__}, not JSON]")
    return text if len(text) <= _MAX_VALUE_BYTES else f'"[{len(text)} bytes, too large to send]"'


class Tracer:
    """Sends events from a bounded queue in the background, so the agent never waits for the collector."""

    def __init__(
        self,
        url: str = "",
        *,
        agent: str = "",
        token: str = "",
        attributes: Attributes | None = None,
        queue_bytes: int = 32 << 20,
    ) -> None:
        self._url = urlsplit(url or os.environ.get("AGENTCOL_EVENTS_URL") or "http://127.0.0.1:4319")
        if self._url.scheme not in ("http", "https") or not self._url.hostname:
            raise ValueError("agentcol: the URL must start with http:// or https://")
        self._agent = agent
        self._attributes = dict(attributes or {})
        self._headers = {"Content-Type": "application/x-ndjson"} | ({"Authorization": f"Bearer {token}"} if token else {})
        self._queue_bytes = queue_bytes
        self._start()
        _tracers.add(self)
        atexit.register(self.close)

    def _start(self) -> None:
        #: Events that did not fit the queue, were refused, or were still unsent at close().
        self.dropped = 0
        self._room = self._queue_bytes
        self._queue: deque[bytes] = deque()
        self._runs: set[Run] = set()
        #: The runs that the collector last said should stop, for events that come by export().
        self._stops: deque[str] = deque(maxlen=1000)
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._sender = threading.Thread(target=self._deliver, daemon=True)
        self._sender.start()
        threading.Thread(target=self._poll, daemon=True).start()

    @contextmanager
    def run(
        self,
        prompt: Any = None,
        *,
        run_id: str | None = None,
        session_id: str | None = None,
        user_id: str | None = None,
        traceparent: str | None = None,
        attributes: Attributes | None = None,
    ) -> Iterator[Run]:
        """Records a block as one run. A stop ends the block early, with `run.stopped` set."""
        if module := sys.modules.get("agentmaker.runtime.observability.tracer"):
            _join_before_export(module.Tracer)
        run = Run(self, run_id or secrets.token_hex(16), session_id, user_id, traceparent)
        with self._open(run):
            set_attributes(attributes or {})
            run._emit({"type": "run_start", "input": prompt})
            end: Event = {"type": "run_end", "status": "stopped"}
            try:
                yield run
                if not run.stopped.is_set():
                    end["status"] = "completed"
            except BaseException as error:
                # By the flag, not the type: a task group wraps Stopped, and a cancelled call raises its own error.
                if not run.stopped.is_set() or isinstance(error, KeyboardInterrupt | SystemExit):
                    if isinstance(error, Exception):
                        end = {"type": "run_error", "error_type": type(error).__name__, "message": str(error), **_place(run)}
                    raise
            finally:
                run._emit(end | {"output": run.output})

    @contextmanager
    def _open(self, run: Run) -> Iterator[None]:
        """Makes a run the current one, and listens for its stop."""
        run._unsent.append(self._attributes)
        with self._changed:
            self._runs.add(run)
        try:
            with _within(_run, run), _within(_step, None):
                yield
        finally:
            with self._changed:
                self._runs.discard(run)

    def label(self, run_id: str, name: str, value: str | float, note: str | None = None) -> None:
        """Labels any run, which may have ended, or be another program's. The latest label of each name holds."""
        self._enqueue(_line({"type": "label", "run_id": run_id, "name": name, "value": value, "note": note}))

    def export(self, event: Mapping[str, Any]) -> None:
        """Sends a finished event, as agentmaker's exporters do, then raises Stopped if its run was asked to stop.

        Inside run(), the event joins that run.
        """
        if run := _run.get():
            numbered = event.get("run_id") == run.id and "step_index" in event
            run._emit({**event, **(_parent() if numbered else _place(run))})
            check()
            return
        self._emit(({"attributes": self._attributes} if self._attributes else {}) | dict(event))
        with self._changed:
            stopped = event.get("run_id") in self._stops
        if stopped and event.get("type") not in ("run_end", "run_error"):
            self._emit({"type": "run_end", "run_id": event["run_id"], "status": "stopped"})
            raise Stopped

    def close(self, timeout: float = 5) -> None:
        """Sends what is queued, giving up after `timeout` seconds, or at once if the collector is unreachable."""
        atexit.unregister(self.close)
        _tracers.discard(self)
        with self._changed:
            self._closed.set()
            self._changed.notify()
        self._sender.join(timeout)
        with self._changed:
            self.dropped += len(self._queue)
            self._queue.clear()
        if self.dropped:
            logging.getLogger("agentcol").warning("agentcol: %d events dropped", self.dropped)

    def _emit(self, event: Event) -> None:
        self._enqueue(_line(({"agent": self._agent} if self._agent else {}) | event))

    def _enqueue(self, line: bytes) -> None:
        with self._changed:
            if self._closed.is_set() or len(line) > self._room:
                self.dropped += 1
                return
            self._room -= len(line)
            self._queue.append(line)
            self._changed.notify()

    def _deliver(self) -> None:
        pause = 0.1
        while batch := self._peek():
            closed = self._closed.is_set()
            status, retry_after, reply = self._call("POST", "/v1/events", b"".join(batch))
            if status == 0:
                if closed:
                    return
                self._closed.wait(pause)
            elif status == 429 or status >= 502:
                time.sleep(max(pause, retry_after))
            else:
                self._settle(len(batch), len(reply.get("rejected") or ()) if status == 200 else len(batch))
                self._stop(reply.get("stop") or [])
                pause = 0.05
            pause = min(2 * pause, 5)

    def _peek(self) -> list[bytes]:
        """The oldest events, which stay queued until their request is settled. Empty once closed and drained."""
        batch: list[bytes] = []
        size = 0
        with self._changed:
            self._changed.wait_for(lambda: self._queue or self._closed.is_set())
            for line in self._queue:
                size += len(line)
                if size > _BATCH_BYTES and batch:
                    break
                batch.append(line)
        return batch

    def _settle(self, count: int, lost: int) -> None:
        with self._changed:
            if self._queue:  # Else close() has given up on them, and counted them.
                self._room += sum(len(self._queue.popleft()) for _ in range(count))
                self.dropped += lost

    def _poll(self) -> None:
        # A run in a long step sends nothing, so no reply can tell it to stop.
        while not self._closed.wait(1):
            with self._changed:
                ids = [run.id for run in self._runs if not run.stopped.is_set()]
            for run_id in ids:
                self._ask(run_id)

    def _ask(self, run_id: str, timeout: float = 30) -> None:
        if self._call("GET", f"/v1/runs/{quote(run_id, safe='')}/stop", timeout=timeout)[2].get("stop"):
            self._stop([run_id])

    def _stop(self, ids: list[str]) -> None:
        with self._changed:
            self._stops.extend(run_id for run_id in ids if run_id not in self._stops)
            runs = [run for run in self._runs if run.id in ids and not run.stopped.is_set()]
            for run in runs:
                run.stopped.set()
                for interrupt in run._on_stop.copy():
                    interrupt()

    def _call(self, method: str, path: str, body: bytes | None = None, timeout: float = 30) -> tuple[int, int, Event]:
        """Gives the status (0 if there was no usable answer), Retry-After and the reply."""
        # Not urllib, which would send unmasked events for this machine through $http_proxy.
        connect = HTTPSConnection if self._url.scheme == "https" else HTTPConnection
        try:
            with closing(connect(self._url.netloc, timeout=timeout)) as connection:
                connection.request(method, self._url.path.rstrip("/").removesuffix("/v1/events") + path, body, self._headers)
                response = connection.getresponse()
                reply = dict(json.load(response)) if response.status == 200 else {}
                retry_after = response.getheader("Retry-After", "")
                return response.status, min(int(retry_after), 60) if retry_after.isdigit() else 0, reply
        except (OSError, HTTPException, ValueError, TypeError):
            return 0, 0, {}


#: Those that are not closed.
_tracers: set[Tracer] = set()


def _restart_after_fork() -> None:
    # A child has none of its parent's threads, and leaves it the queued events.
    for tracer in _tracers:
        tracer._start()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_restart_after_fork)
