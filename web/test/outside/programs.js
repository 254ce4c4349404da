// The outside programs of these tests. `.ci/run` installs them; elsewhere a test that lacks one is skipped.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { eventually, onPath } from "../harness.js";

/** A reason to skip a test, or false. In CI nothing is skipped. */
export const lacking = (what, found = onPath(what)) => !found && !process.env.CI && `${what} is missing`;

/** Runs a server until the test `t` ends, and waits until `isReady` stops throwing. */
export async function startServer(t, program, args, isReady) {
  const child = spawn(program, args, { detached: true });
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (log += text));
  const closed = once(child, "close");
  t.after(() => {
    // The program may be a script around the server.
    if (child.exitCode === null) process.kill(-child.pid);
    return closed;
  });
  await eventually(isReady).catch((error) => {
    throw new Error(`${program} did not start:\n${log}`, { cause: error });
  });
}
