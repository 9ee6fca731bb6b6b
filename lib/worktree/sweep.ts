import pLimit from "p-limit";
import { asFailure } from "../errors.ts";
import { together } from "../process.ts";
import type { Context } from "./context.ts";
import { Judge, kept, type Ruling, type SweepOptions } from "./judge.ts";
import { log } from "./log.ts";
import { Worktree } from "./worktree.ts";

export type Verdict = Ruling & { subject: string };

export const CHECKS_AT_ONCE = Math.min(navigator.hardwareConcurrency * 2, 8);

/** Decides the fate of every recorded tree. One tree's failure stops no other. */
export async function sweep(context: Context, options: SweepOptions): Promise<Verdict[]> {
  const limit = pLimit(CHECKS_AT_ONCE);
  const verdicts = await together(
    Worktree.all(context).map((worktree) =>
      limit(async (): Promise<Verdict[]> => {
        const { store, record: { name, projectFolder } } = worktree;
        const subject = `${projectFolder}/${name || "(spare)"}`;
        const judge = new Judge(worktree, options);
        try {
          const ruling = await worktree.lockedIfFree(() => judge.rule());
          if (ruling === undefined) return [];
          if (ruling === "busy") return [{ subject, ...kept("another wthook is working on it") }];
          if (ruling.action !== "kept" && !options.dryRun) {
            log(store, { event: "gc", name, result: `${ruling.action}: ${ruling.reason}` });
          }
          return [{ subject, ...ruling }];
        } catch (error) {
          context.system.signal?.throwIfAborted();
          const { message, hint } = asFailure(error);
          log(store, { event: "gc", name, error: message });
          return [{ subject, action: "failed", reason: `${message}; ${hint}` }];
        }
      })
    ),
  );
  return verdicts.flat();
}
