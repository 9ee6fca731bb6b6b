// A deny rule that is tied to the checkout's path does not hold in a tree elsewhere.
import { dirname } from "@std/path";
import { anchored, globsBelow, namesOfPath } from "../../files/globs.ts";
import { Patterns } from "../../files/patterns.ts";
import { contentsOf } from "../../setup/contents.ts";
import { Worktree } from "../../state/worktree.ts";
import { someOf } from "../../text.ts";
import type { Restrictions } from "../restrictions.ts";

/** A rule, as gitignore patterns from the top of the checkout and from the top of the tree. */
interface Reach {
  rule: string;
  inCheckout: string[];
  inTree: string[];
}

function reachOf(
  { place, record, context }: Worktree,
  { rule, scope, file }: Restrictions["deny"][number],
): Reach | undefined {
  const pattern = /^Read\((.+)\)$/s.exec(rule)?.[1];
  if (!pattern) return undefined;
  const [, sign, rest = pattern] = /^(\/\/|~\/|\/)(.*)/s.exec(pattern) ?? [];
  // These go by the agent's own directory, wherever that is.
  if (!sign) {
    return { rule, inCheckout: [], inTree: [`/${anchored(pattern.replace(/^\.\//, "/"))}`] };
  }

  const { checkout } = record.project;
  const settingsTop = {
    user: dirname(file),
    managed: checkout,
    plugin: checkout,
    project: dirname(dirname(file)),
    local: dirname(dirname(file)),
  };
  const top = { "//": "/", "~/": context.machine.locations.home }[sign] ?? settingsTop[scope];
  const glob = [...namesOfPath(top).map((name) => name.replace(/[^\w .-]/g, "?")), rest].join("/");
  const below = (folder: string) => globsBelow(glob, namesOfPath(folder)).map((one) => `/${one}`);
  return { rule, inCheckout: below(checkout), inTree: below(place) };
}

/** Takes the files out of the tree that a rule covers in the checkout, and none covers there. */
export async function leaveOutDenied(
  worktree: Worktree<"active">,
  { deny }: Restrictions,
): Promise<void> {
  const { place, context } = worktree;
  const rules = deny.flatMap((one) => reachOf(worktree, one) ?? []);
  const holding = rules.flatMap(({ inTree }) => inTree);
  const escaping = rules.filter(({ inCheckout }) =>
    inCheckout.some((pattern) => !holding.includes(pattern))
  );
  if (escaping.length === 0) return;

  const covered = new Patterns(holding);
  const denied = new Patterns(escaping.flatMap(({ inCheckout }) => inCheckout));
  const exposed = contentsOf(worktree, place).files.filter((path) =>
    denied.matches(path) && !covered.matches(path)
  );
  if (exposed.length === 0) return;
  const leftOut = await (await import("../../work/leave_out.ts")).leaveOut(worktree, exposed);

  const trees = namesOfPath(dirname(place)).join("/");
  for (const { rule, inCheckout } of escaping) {
    const own = new Patterns(inCheckout);
    const paths = leftOut.filter((path) => own.matches(path));
    if (paths.length === 0) continue;
    const lines = inCheckout.map((pattern) => JSON.stringify(`Read(//${trees}/*${pattern})`));
    const note =
      `${someOf(paths)} ${
        paths.length > 1 ? "were" : "was"
      } left out, as ${rule} does not reach this worktree: ` +
      `for new worktrees, add ${lines.join(", ")} to "permissions.deny"`;
    context.system.note(note);
    worktree.update({ notes: [...new Set([...worktree.record.notes, note])] });
  }
}
