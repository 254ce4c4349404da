"""Judges the runs that a test makes with `agentcol check`. pytest offers this as the fixture `agentcol_runs`."""

import os
import shutil
import subprocess
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING
from unittest import mock

from agentcol import Tracer

if TYPE_CHECKING:
    from ._spans import Spans

__all__ = ["Runs", "capture"]

StrPath = str | os.PathLike[str]


@dataclass
class Runs:
    """What this process has recorded since capture() began."""

    _update: bool
    _events: list[bytes] = field(default_factory=list, repr=False)
    _spans: "Spans | None" = field(default=None, repr=False)

    def check(
        self,
        *files: StrPath,
        baseline: StrPath | None = None,
        tools: Sequence[str] | None = None,
        ignore_args: Sequence[str] | None = None,
        max_cost: float | None = None,
        max_tokens: int | None = None,
        max_seconds: float | None = None,
        no_findings: Sequence[str] | None = None,
        strict: bool = True,
        config: StrPath | None = None,
    ) -> None:
        """Raises AssertionError, with the reasons, unless the runs pass. `files` adds runs that another process wrote.

        The other arguments are the flags of `agentcol check`. By default, a run that cannot be judged in full fails.
        """
        __tracebackhide__ = True
        flags = {
            "baseline": baseline,
            "tools": _joined(tools),
            "ignore-args": _joined(ignore_args),
            "max-cost": max_cost,
            "max-tokens": max_tokens,
            "max-duration": None if max_seconds is None else f"{max_seconds:f}s",
            "no-finding": _joined(no_findings),
            "strict": strict,
        }
        # The files are not masked yet, so they go with the folder.
        with TemporaryDirectory() as folder:
            inputs = [*self._write(Path(folder)), *map(os.path.abspath, files)]
            if not inputs:
                raise AssertionError("agentcol: the test recorded no run")
            # A database of its own keeps the developer's runs and settings out of the result.
            settings = [f"--db={folder}/runs.db", *([f"--config={os.fspath(config)}"] if config else [])]
            if baseline and self._update:
                _agentcol("import", "--strict", *settings, *inputs)
                masked = _agentcol("export", settings[0])
                Path(baseline).parent.mkdir(parents=True, exist_ok=True)
                Path(baseline).write_bytes(masked)
            elif baseline and not os.path.exists(baseline):
                raise AssertionError(
                    f"agentcol: there is no baseline {baseline}; pytest --agentcol-update saves these runs as it"
                )
            _agentcol("check", *settings, *(f"--{name}={value}" for name, value in flags.items() if value is not None), *inputs)

    def _write(self, folder: Path) -> Iterator[str]:
        contents = {"events.jsonl": b"".join(self._events), "spans.pb": self._spans.encode() if self._spans else b""}
        for name, content in contents.items():
            if content:
                (folder / name).write_bytes(content)
                yield str(folder / name)


@contextmanager
def capture(*, update: bool = False) -> Iterator[Runs]:
    """Keeps every Tracer's events instead of sending them, and a copy of OpenTelemetry's spans.

    With `update`, a check first saves the runs as its baseline.
    """
    runs = Runs(update)
    with ExitStack() as stack:
        stack.enter_context(mock.patch.object(Tracer, "_enqueue", lambda _, line: runs._events.append(line)))
        stack.enter_context(mock.patch.object(Tracer, "_ask"))
        if _has_otlp():
            from . import _spans

            runs._spans = stack.enter_context(_spans.listen())
        yield runs


def _has_otlp() -> bool:
    try:
        return find_spec("opentelemetry.exporter.otlp.proto.common") is not None
    except ModuleNotFoundError:
        return False


def _joined(names: Sequence[str] | None) -> str | None:
    return names if names is None or isinstance(names, str) else ",".join(names)


def _agentcol(*args: str) -> bytes:
    __tracebackhide__ = True
    # A wheel puts the binary among its environment's scripts, which need not be on the PATH.
    binary = (
        os.environ.get("AGENTCOL_BIN") or shutil.which("agentcol", path=sysconfig.get_path("scripts")) or shutil.which("agentcol")
    )
    if not binary:
        raise FileNotFoundError("agentcol: the binary is not on the PATH; install the wheel that carries it, or set AGENTCOL_BIN")
    done = subprocess.run([binary, *args], capture_output=True, check=False)
    if done.returncode != 0:
        raise AssertionError(f"agentcol {args[0]}:\n{(done.stdout + done.stderr).decode(errors='replace')}")
    return done.stdout
