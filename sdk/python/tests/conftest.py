import json
import os
import socket
import subprocess
import sys
import textwrap
import time
from contextlib import ExitStack

import pytest

pytest_plugins = ["pytester"]


def eventually(get):
    deadline = time.monotonic() + 60
    while not (value := get()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def free_addresses(count):
    with ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [f"127.0.0.1:{server.getsockname()[1]}" for server in servers]


class Collector:
    """The real binary, on free ports and a database of its own."""

    def __init__(self, folder, events):
        self.folder, self.url = folder, f"http://{events}"
        self.command = [os.environ["AGENTCOL_BIN"], f"--db={folder}/agentcol.db"]

    def json(self, *args):
        return json.loads(subprocess.run([*self.command, *args, "--json"], stdout=subprocess.PIPE, check=True).stdout)

    def outline(self, *run):
        run = self.json("show", *run)
        return " ".join([run["status"] + ":", *(f"{'>' * s['depth']}{s['name']}={s['status']}" for s in run["timeline"])])

    def stop_at(self, steps):
        """Asks the only run to stop once it has that many steps."""
        [run] = eventually(lambda: [run for run in self.json("runs") if run["steps"] >= steps])
        self.json("stop", run["ref"])

    def python(self, script, *args):
        env = os.environ | {"AGENTCOL_EVENTS_URL": self.url, "PYTHONPATH": os.path.dirname(__file__)}
        command = [sys.executable, "-c", textwrap.dedent(script), *args]
        return subprocess.run(
            command, cwd=self.folder, env=env, stdout=subprocess.PIPE, text=True, check=True, timeout=120
        ).stdout


@pytest.fixture
def collector(tmp_path):
    keys = ["receivers.agent_event", "receivers.otlp.protocols.grpc", "receivers.otlp.protocols.http", "extensions.agent_ui"]
    addresses = free_addresses(len(keys))
    collector, log = Collector(tmp_path, addresses[0]), tmp_path / "collector.log"
    ports = [f"--set={key}.endpoint={address}" for key, address in zip(keys, addresses)]
    with (
        log.open("w") as output,
        subprocess.Popen([*collector.command, *ports], cwd=tmp_path, stdout=output, stderr=output) as process,
    ):
        try:
            eventually(lambda: "is ready" in log.read_text() or process.poll() is not None)
            assert process.poll() is None, log.read_text()
            yield collector
        finally:
            process.terminate()
