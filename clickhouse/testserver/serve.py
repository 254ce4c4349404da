"""Runs a command beside a ClickHouse of its own, for tests and benchmarks.

The server is chDB, ClickHouse's embedded engine, with ClickHouse's own native and
HTTP listeners on loopback. The command gets its addresses in AGENTCOL_TEST_CLICKHOUSE
and AGENTCOL_TEST_CLICKHOUSE_HTTP, and its process id in AGENTCOL_TEST_CLICKHOUSE_PID.
Where the first is set already, the command uses that server and none is started.
"""

import argparse
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CONFIG = """<clickhouse>
  <listen_host>127.0.0.1</listen_host>
  <tcp_port>{tcp}</tcp_port>
  <http_port>{http}</http_port>
  <users_config>users.xml</users_config>
  <send_crash_reports><enabled>false</enabled></send_crash_reports>
  <placement><use_imds>false</use_imds></placement>
  <s3><use_environment_credentials>false</use_environment_credentials></s3>
  <!-- These are a server's defaults. The embedded engine's are smaller. -->
  <background_pool_size>16</background_pool_size>
  <background_common_pool_size>8</background_common_pool_size>
  <background_schedule_pool_size>64</background_schedule_pool_size>
  <background_fetches_pool_size>4</background_fetches_pool_size>
</clickhouse>"""

USERS = """<clickhouse>
  <profiles><default/></profiles>
  <users>
    <default><password/><networks><ip>127.0.0.1</ip></networks></default>
    <tester><password>{password}</password><networks><ip>127.0.0.1</ip></networks></tester>
  </users>
</clickhouse>"""

# Only this entry of chDB can listen, and only while its query lasts. It reads config.xml where it starts.
SERVER = """
import os
from chdb import _chdb
_chdb.query('''SYSTEM START LISTEN TCP; SYSTEM START LISTEN HTTP;
    SELECT count() FROM system.numbers WHERE sleep(1) SETTINGS max_block_size = 1''', path=os.path.abspath('data'))
"""


def free_ports(n: int) -> list[int]:
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(n)]
    ports = [s.getsockname()[1] for s in sockets]
    for s in sockets:
        s.close()
    return ports


def await_port(server: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        try:
            socket.create_connection(("127.0.0.1", port)).close()
            return
        except ConnectionRefusedError:
            time.sleep(0.1)
    sys.exit("the test server did not start")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dir", help="where its data goes, until the command ends")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    if os.environ.get("AGENTCOL_TEST_CLICKHOUSE"):
        return subprocess.call(args.command)

    tcp, http = free_ports(2)
    password = secrets.token_hex(12)
    with tempfile.TemporaryDirectory(prefix="clickhouse-", dir=args.dir) as folder:
        Path(folder, "config.xml").write_text(CONFIG.format(tcp=tcp, http=http))
        Path(folder, "users.xml").write_text(USERS.format(password=password))
        server = subprocess.Popen(
            [sys.executable, "-c", SERVER],
            cwd=folder,
            env={"AWS_EC2_METADATA_DISABLED": "true"},
        )
        try:
            await_port(server, http)
            addresses = {
                "AGENTCOL_TEST_CLICKHOUSE": f"clickhouse://tester:{password}@127.0.0.1:{tcp}",
                "AGENTCOL_TEST_CLICKHOUSE_HTTP": f"http://tester:{password}@127.0.0.1:{http}",
                "AGENTCOL_TEST_CLICKHOUSE_PID": str(server.pid),
            }
            return subprocess.call(args.command, env=os.environ | addresses)
        finally:
            server.kill()
            server.wait()


if __name__ == "__main__":
    sys.exit(main())
