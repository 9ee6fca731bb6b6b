import { assertEquals, assertMatch } from "@std/assert";
import { decide } from "../../lib/lifecycle/decide.ts";
import { NO_WORK } from "../../lib/state/summary.ts";
import { DAY, HOUR, MINUTE } from "../../lib/text.ts";

const CHANGED = { ...NO_WORK, changed: 1 };
const AGENT = "agent-a0123456789abcdef";
const APPLIED = { ...CHANGED, applied: true };
const OUTPUT = { ...NO_WORK, newIgnored: 1 };
const use = { clientsHaveEnded: true };
const active = {
  state: "active",
  name: "task",
  hadClient: true,
  idleMs: MINUTE,
  sinceCheckMs: DAY,
  use,
  work: NO_WORK,
};
const trashed = { state: "trashed", name: "task", ageMs: MINUTE, recordedWork: NO_WORK, use };
const spare = { state: "spare", ageMs: DAY, isIntact: true, isWanted: true };
const [gc, background] = [true, false].map((attended) => ({ attended, keepDays: 30 }));

for (
  const [facts, policy, expected, reason] of [
    [{ state: "half made" }, background, "delete", /half made/],
    [{ state: "half deleted" }, background, "delete", /half deleted/],
    [{ state: "vanished" }, background, "delete", /by hand/],
    [{ state: "archived", bundlesIn: "/archive" }, gc, "stay", /commits are in \/archive/],
    [{ state: "archived" }, gc, "delete", /bundles were deleted/],
    [spare, gc, "stay", /ready/],
    [{ ...spare, ageMs: 8 * DAY }, gc, "delete", /7 days/],
    [{ ...spare, isIntact: false }, gc, "delete", /gone/],
    [{ ...spare, isWanted: false }, gc, "delete", /fewer/],

    [active, background, "stay", /not due/],
    [active, gc, "stay", /no work, but was used 1m ago/],
    [{ ...active, use: undefined }, gc, "needs use"],
    [{ ...active, work: undefined }, gc, "needs work"],
    [{ ...active, isLocked: true, idleMs: 31 * DAY }, gc, "stay", /locked/],
    [{ ...active, use: { reason: "process 7 is inside" }, work: APPLIED }, gc, "stay", /in use/],
    [{ ...active, idleMs: 31 * DAY }, background, "trash", /unused for 31d/],
    [{ ...active, idleMs: 31 * DAY, sinceCheckMs: MINUTE }, background, "stay", /not due/],
    [{ ...active, idleMs: 31 * DAY, work: CHANGED }, gc, "stay", /has work: 1 changed/],
    [
      { ...active, idleMs: 31 * DAY, work: { ...NO_WORK, doubt: "no answer" } },
      gc,
      "stay",
      /no answer/,
    ],
    [active, { ...background, keepDays: 0 }, "stay", /not due/],
    [{ ...active, idleMs: HOUR }, { ...background, keepDays: 0 }, "trash", /unused/],
    [{ ...active, name: AGENT }, background, "trash", /has ended/],
    [{ ...active, name: AGENT, hadClient: false }, gc, "stay", /no work/],
    [{ ...active, name: AGENT, use: { clientsHaveEnded: false } }, gc, "stay", /no work/],
    [{ ...active, wasApplied: true, work: APPLIED }, gc, "trash", /has been applied/],
    [{ ...active, wasApplied: true, work: CHANGED }, gc, "stay", /has work/],
    [{ ...active, wasApplied: true, work: APPLIED, name: AGENT }, background, "stay", /not due/],
    [{ ...active, wasApplied: true, work: APPLIED, idleMs: DAY }, background, "trash", /applied/],

    [{ ...active, work: { ...CHANGED, changedSince: true } }, gc, "stay", /changed since/],
    [
      { ...active, idleMs: 30 * DAY, work: { ...CHANGED, changedSince: true } },
      background,
      "trash",
      /changed since/,
    ],
    [
      { ...trashed, name: AGENT, recordedWork: { ...NO_WORK, heldWork: true } },
      gc,
      "stay",
      /30d more, with earlier work/,
    ],
    [{ ...trashed, use: undefined }, gc, "needs use"],
    [{ ...trashed, use: { reason: "process 7 is inside" } }, gc, "stay", /but process 7/],
    [trashed, gc, "needs work"],
    [{ ...trashed, work: NO_WORK }, gc, "delete", /no work/],
    [{ ...trashed, work: CHANGED }, gc, "stay", /30d more, with work/],
    [{ ...trashed, recordedWork: APPLIED }, gc, "stay", /30d more/],
    [{ ...trashed, recordedWork: OUTPUT }, gc, "stay", /new ignored files/],
    [{ ...trashed, recordedWork: OUTPUT, work: OUTPUT, name: AGENT }, gc, "delete", /no work/],
    [{ ...trashed, recordedWork: CHANGED, ageMs: 30 * DAY }, gc, "needs indispensable"],
    [
      { ...trashed, recordedWork: CHANGED, ageMs: 30 * DAY, indispensable: "a lock" },
      gc,
      "stay",
      /a lock/,
    ],
    [
      { ...trashed, recordedWork: CHANGED, ageMs: 30 * DAY, indispensable: false },
      gc,
      "delete",
      /was over/,
    ],
  ]
) {
  Deno.test(`${facts.state}, ${policy.attended ? "gc" : "background"}: ${expected} ${reason ?? ""}`, () => {
    const decision = decide(facts, policy);
    assertEquals(decision.action ?? `needs ${decision.needs}`, expected);
    if (reason) assertMatch(decision.reason, reason);
  });
}
