"""Reports an agent's runs to agentcol, and lets agentcol stop them.

Copy this file into your project. It needs Python 3.10 and nothing else.

    tracer = Tracer(agent="support")
    with tracer.run(question, session_id="chat-7") as run:
        with step("tool_call", tool="search", params={"q": question}) as fields:
            fields["result"] = search(question)
        run.output = answer

A Tracer is also an agentmaker exporter.
"""

import atexit
import itertools
import json
import logging
import os
import secrets
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import quote, urlsplit

Event = dict[str, Any]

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
    _indexes: Iterator[int] = field(default_factory=lambda: itertools.count(1))

    def _emit(self, event: Event) -> None:
        ids = {"run_id": self.id, "session_id": self.session_id, "user_id": self.user_id, "traceparent": self.traceparent}
        self.tracer._emit(event | {key: value for key, value in ids.items() if value})


_run: ContextVar[Run | None] = ContextVar("agentcol_run", default=None)
_step_id: ContextVar[str | None] = ContextVar("agentcol_step_id", default=None)


def current_run() -> Run | None:
    """The run that this code is inside. Tasks inherit it; threads need contextvars.copy_context()."""
    return _run.get()


def check() -> None:
    """Raises Stopped if the current run was asked to stop."""
    if (run := _run.get()) and run.stopped.is_set():
        raise Stopped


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
    token, started = _step_id.set(ids["step_id"]), time.monotonic()
    try:
        yield fields
    except Exception as error:
        fields.update(status=fields.get("status", "error"), error_type=type(error).__name__, error=str(error))
        raise
    except BaseException:
        fields["status"] = "stopped"
        raise
    finally:
        run._emit({"status": "success"} | fields | ids | {"latency_ms": (time.monotonic() - started) * 1000})
        _step_id.reset(token)


def _place(run: Run) -> Event:
    parent = _step_id.get()
    return {"step_index": next(run._indexes)} | ({"parent_step_id": parent} if parent else {})


def _encode(value: Any) -> str:
    try:
        text = json.dumps(value, default=str)
    except Exception:  # noqa: BLE001 - no value of the agent's may fail the agent.
        return json.dumps(f"[{type(value).__name__}, not JSON]")
    return text if len(text) <= _MAX_VALUE_BYTES else f'"[{len(text)} bytes, too large to send]"'


class Tracer:
    """Sends events from a bounded queue in the background, so the agent never waits for the collector."""

    def __init__(self, url: str = "", *, agent: str = "", token: str = "", queue_bytes: int = 32 << 20) -> None:
        self._url = urlsplit(url or os.environ.get("AGENTCOL_EVENTS_URL") or "http://127.0.0.1:4319")
        if self._url.scheme not in ("http", "https") or not self._url.hostname:
            raise ValueError("agentcol: the URL must start with http:// or https://")
        self._agent = {"agent": agent} if agent else {}
        self._headers = {"Content-Type": "application/x-ndjson"} | ({"Authorization": f"Bearer {token}"} if token else {})
        #: Events that did not fit the queue, were refused, or were still unsent at close().
        self.dropped = 0
        self._room = queue_bytes
        self._queue: deque[bytes] = deque()
        self._runs: set[Run] = set()
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._sender = threading.Thread(target=self._deliver, daemon=True)
        self._sender.start()
        threading.Thread(target=self._poll, daemon=True).start()
        atexit.register(self.close)

    @contextmanager
    def run(
        self,
        prompt: Any = None,
        *,
        run_id: str | None = None,
        session_id: str | None = None,
        user_id: str | None = None,
        traceparent: str | None = None,
    ) -> Iterator[Run]:
        """Records a block as one run. A stop ends the block early, with `run.stopped` set."""
        run = Run(self, run_id or secrets.token_hex(16), session_id, user_id, traceparent)
        outer_run, outer_step = _run.set(run), _step_id.set(None)
        with self._changed:
            self._runs.add(run)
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
            with self._changed:
                self._runs.discard(run)
            _step_id.reset(outer_step)
            _run.reset(outer_run)

    def export(self, event: Mapping[str, Any]) -> None:
        """Sends a finished event. Inside run() it joins that run, and then raises Stopped if asked to stop."""
        if run := _run.get():
            run._emit({**event, **_place(run)})
            check()
        else:
            self._emit(dict(event))

    def close(self, timeout: float = 5) -> None:
        """Sends what is queued, giving up after `timeout` seconds, or at once if the collector is unreachable."""
        atexit.unregister(self.close)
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
        event = {"event_id": secrets.token_hex(8), "timestamp": time.time_ns()} | self._agent | event
        line = ("{" + ",".join(f"{json.dumps(str(key))}:{_encode(value)}" for key, value in event.items()) + "}\n").encode()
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
                if (size := size + len(line)) > _BATCH_BYTES and batch:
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
                if self._call("GET", f"/v1/runs/{quote(run_id, safe='')}/stop")[2].get("stop"):
                    self._stop([run_id])

    def _stop(self, ids: list[str]) -> None:
        with self._changed:
            for run in self._runs:
                if run.id in ids:
                    run.stopped.set()

    def _call(self, method: str, path: str, body: bytes | None = None) -> tuple[int, int, Event]:
        """Gives the status (0 if there was no usable answer), Retry-After and the reply."""
        # Not urllib, which would send unmasked events for this machine through $http_proxy.
        connect = HTTPSConnection if self._url.scheme == "https" else HTTPConnection
        try:
            with closing(connect(self._url.netloc, timeout=30)) as connection:
                connection.request(method, self._url.path.rstrip("/").removesuffix("/v1/events") + path, body, self._headers)
                response = connection.getresponse()
                reply = dict(json.load(response)) if response.status == 200 else {}
                retry_after = response.getheader("Retry-After", "")
                return response.status, min(int(retry_after), 60) if retry_after.isdigit() else 0, reply
        except (OSError, HTTPException, ValueError, TypeError):
            return 0, 0, {}
