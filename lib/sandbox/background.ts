import { backgroundCall, type Environment } from "../platform.ts";
import { start } from "../process.ts";
import type { Programs } from "../system.ts";

export async function startBackground(
  command: string[],
  programs: Programs,
  env: Environment,
  cwd: string,
): Promise<void> {
  const call = backgroundCall(command, programs);
  try {
    // It must hold no pipe of the client's, which would wait for it.
    const child = start(call.argv, {
      cwd,
      env: { ...env, ...call.env },
      output: "null",
      detached: call.detached,
    });
    if (call.detached) child.unref();
    else await child.status;
  } catch {
    // The result is out already, and the job waits for the next background process.
  }
}
