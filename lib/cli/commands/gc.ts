import { format } from "@std/fmt/bytes";
import { collectGarbage } from "../../gc/background.ts";
import { PAST_TENSE } from "../../gc/sweep.ts";
import { describeUsage, diskUsage } from "../../gc/usage.ts";
import type { Handler } from "../invocation.ts";
import { aligned } from "../layout.ts";
import { printLines } from "../output.ts";

const WOULD = { delete: "would free", trash: "would trash", stay: "would keep", failed: "failed" };

export const run: Handler = async ({ flags }, context) => {
  const dryRun = flags["dry-run"] === true;
  const swept = await collectGarbage(context, dryRun);
  const rows = swept.map(({ action, subject, reason, bytes }) => [
    (dryRun ? WOULD : PAST_TENSE)[action],
    subject,
    reason + (bytes ? ` (${format(bytes)})` : ""),
  ]);
  const total = swept.reduce((sum, { bytes = 0 }) => sum + bytes, 0);
  printLines([
    ...aligned(rows),
    describeUsage(await diskUsage(context)),
    `${format(total)} ${dryRun ? "would be " : ""}freed`,
  ]);
  return swept.some(({ action }) => action === "failed") ? 1 : 0;
};
