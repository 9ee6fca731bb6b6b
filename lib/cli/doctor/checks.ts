import { asFailure } from "../../errors.ts";
import { describeUsage, diskUsage } from "../../gc/usage.ts";
import type { Context } from "../../state/context.ts";
import type { Invocation } from "../invocation.ts";
import { checkAccess } from "./access.ts";
import { type Check, fail, type Finding, ok } from "./finding.ts";
import { checkHooks } from "./hooks.ts";
import { checkPrepare } from "./prepare.ts";
import { checkIncludes, checkProject, checkServer } from "./project.ts";
import { checkConfinement, checkLog, checkRoot } from "./root.ts";
import { checkSettings } from "./settings.ts";

const CHECKS: Record<string, Check> = {
  project: checkProject,
  server: checkServer,
  hooks: checkHooks,
  root: checkRoot,
  access: checkAccess,
  disk: async (_, context) => [ok(describeUsage(await diskUsage(context)))],
  confinement: checkConfinement,
  settings: checkSettings,
  includes: checkIncludes,
  prepare: checkPrepare,
  log: checkLog,
};

export async function examineSetup(invocation: Invocation, context: Context): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const [check, run] of Object.entries(CHECKS)) {
    try {
      findings.push(...(await run(invocation, context)).map((result) => ({ check, ...result })));
    } catch (error) {
      const { message, hint } = asFailure(error);
      if (!findings.some((known) => known.message === message)) {
        findings.push({ check, ...fail(message, hint) });
      }
    }
  }
  return findings;
}
