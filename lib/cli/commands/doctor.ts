import type { Environment } from "../../platform.ts";
import { printable } from "../../text.ts";
import { examineSetup } from "../doctor/checks.ts";
import type { Finding } from "../doctor/finding.ts";
import type { Handler } from "../invocation.ts";
import { painter } from "../layout.ts";
import { print, printJson } from "../output.ts";

export const run: Handler = async (invocation, context) => {
  const findings = await examineSetup(invocation, context);
  if (invocation.flags.json) printJson(findings);
  else printFindings(findings, invocation.env);
  return findings.some(({ status }) => status === "fail") ? 1 : 0;
};

const STYLES = { ok: "green", warn: "yellow", fail: "red" } as const;

export function printFindings(findings: Finding[], env: Environment): void {
  const paint = painter(env);
  for (const { status, check, message, fix } of findings) {
    print(`${paint(STYLES[status], status.padEnd(4))}  ${check.padEnd(11)}  ${printable(message)}`);
    if (fix) print(`${" ".repeat(19)}fix: ${printable(fix)}`);
  }
}
