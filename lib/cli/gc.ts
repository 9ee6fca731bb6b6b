import { format } from "@std/fmt/bytes";
import { collectGarbage } from "../worktree/background.ts";
import type { Handler } from "./invocation.ts";
import { aligned } from "./layout.ts";
import { printLines } from "./output.ts";

const WOULD = { freed: "would free", trashed: "would trash", kept: "would keep", failed: "failed" };

export const run: Handler = async ({ flags }, context) => {
  const dryRun = flags["dry-run"] === true;
  const verdicts = await collectGarbage(context, dryRun);
  const rows = verdicts.map(({ action, subject, reason, bytes }) => [
    dryRun ? WOULD[action] : action,
    subject,
    reason + (bytes ? ` (${format(bytes)})` : ""),
  ]);
  const total = verdicts.reduce((sum, { bytes = 0 }) => sum + bytes, 0);
  printLines([...aligned(rows), `${format(total)} ${dryRun ? "would be " : ""}freed`]);
  return verdicts.some(({ action }) => action === "failed") ? 1 : 0;
};
