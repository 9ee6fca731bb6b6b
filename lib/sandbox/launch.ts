import { ensureDirSync } from "@std/fs/ensure-dir";
import { dirname } from "@std/path";
import { parseCommandLine } from "../cli/arguments.ts";
import type { Invocation } from "../cli/invocation.ts";
import { print, reportFailure } from "../cli/output.ts";
import { realPath, topOf } from "../files/read.ts";
import { backgroundCall } from "../platform.ts";
import { start } from "../process.ts";
import { runConfined } from "./confine.ts";
import { grantFor } from "./grant.ts";
import { prepare } from "./prepare.ts";

/** Works out what the command may do, runs it confined to that, and returns its exit code. */
export async function launch(args: string[], entry: string): Promise<number> {
  try {
    const line = await parseCommandLine(args);
    if (typeof line === "string") {
      print(line);
      return 0;
    }
    const invocation = await prepare(line);
    if (invocation === "nothing to do") return 0;
    const grant = await grantFor(invocation);
    // Windows cannot rename a process's directory, and elsewhere it would look like use.
    Deno.chdir(topOf(invocation.cwd));
    if (line.command === "install") {
      for (const { file } of invocation.settingsFiles) ensureDirSync(dirname(realPath(file)));
    }
    const services = async () =>
      (await import("./services.ts")).servicesFor(grant.write, invocation.programs, invocation.env);
    const { exitCode, wantsBackground } = await runConfined(entry, grant, invocation, services);
    if (wantsBackground) await startBackground(invocation);
    return exitCode;
  } catch (error) {
    return reportFailure(error);
  }
}

async function startBackground({ self, origin, programs, env, cwd }: Invocation): Promise<void> {
  const call = backgroundCall(
    [...self, "background", ...origin ? [origin.project.checkout] : []],
    programs,
  );
  try {
    // It must hold no pipe of the client's, which would wait for it.
    const options = { cwd: topOf(cwd), env: { ...env, ...call.env }, output: "null" } as const;
    const child = start(call.argv, { ...options, detached: call.detached });
    if (call.detached) child.unref();
    else await child.status;
  } catch {
    // The result is out already, and the job waits for the next background process.
  }
}
