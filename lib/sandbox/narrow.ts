import { join } from "@std/path";
import { Failure } from "../errors.ts";
import { mayWrite } from "../files/write.ts";
import type { Grant } from "./protocol.ts";

/** Gives up all but the grant, for good: with prompts off, nothing can be asked back. */
export function narrow(wide: Grant, grant: Grant): void {
  const { permissions } = Deno;
  // Asking for a part of what one has makes it a grant of its own, which outlasts the whole.
  for (const path of grant.write) permissions.requestSync({ name: "write", path });
  for (const path of wide.write) permissions.revokeSync({ name: "write", path });
  const needed = grant.run === true ? [] : grant.run;
  const needless = wide.run === true ? [] : wide.run.filter((command) => !needed.includes(command));
  for (const command of needless) permissions.revokeSync({ name: "run", command });

  const mayRun = (command: string) =>
    permissions.querySync({ name: "run", command }).state === "granted";
  const mayWriteAnywhere = wide.write.some((top) => mayWrite(join(top, "wthook-probe")));
  if (mayWriteAnywhere || needless.some(mayRun) || !grant.write.every(mayWrite)) {
    throw new Failure(
      "this runtime did not confine wthook as it was asked to, so nothing was done",
      "use an official build of wthook",
    );
  }
}
