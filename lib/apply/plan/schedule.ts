import { ancestorsOf, covers, isAtOrBelow, obstacleAbove } from "../../files/paths.ts";
import type { Copy } from "../../vcs/delivery.ts";
import type { Checkout } from "../../work/checkout.ts";
import { type Draft, inOrder } from "./steps.ts";

/** Adds what the steps mean for the set of versioned paths. */
export async function completeSchedule(checkout: Checkout, draft: Draft, copies: Copy[]) {
  const { steps, schedule } = draft;
  const renamed = new Set(schedule.renames.flatMap(({ from, to }) => [from, to]));
  for (const { path, before, after } of inOrder(steps)) {
    if (before.kind === after.kind || renamed.has(path)) continue;
    if (before.kind !== "absent" && checkout.versioned.has(path)) schedule.removed.push(path);
    if (after.kind !== "absent") schedule.added.push(path);
  }
  await addRestored(checkout, draft);
  await addCopies(checkout, draft, copies);
  const copied = new Set(schedule.copies.map(({ to }) => to));
  schedule.properties = schedule.properties.filter(({ path, before, after }) =>
    Object.keys({ ...before, ...after }).length > 0 || covers(copied, path)
  );
}

async function addRestored(checkout: Checkout, { steps, schedule }: Draft) {
  const { pending, versioned, read } = checkout;
  const candidates = new Set(schedule.added.flatMap((path) => [...ancestorsOf(path), path]));
  for (
    const path of [...candidates].filter((path) => pending.has(path) && !versioned.has(path)).sort()
  ) {
    const step = steps.get(path);
    const committed = await read((await checkout.committed()).folder, path);
    const isBack = step?.before.kind === "absent" && step.after.kind === committed.kind;
    if (isBack) step.passing = committed;
    if (isBack || (!step && committed.kind === "folder")) schedule.restored.push(path);
  }
}

async function addCopies(checkout: Checkout, { steps, schedule }: Draft, copies: Copy[]) {
  const { folder, versioned, read } = checkout;
  const taken = new Set([...schedule.restored, ...schedule.renames.map(({ to }) => to)]);
  for (const { from, to, origin } of copies.toSorted((a, b) => a.to < b.to ? -1 : 1)) {
    const step = steps.get(to);
    if (step?.before.kind !== "absent" || taken.has(to) || obstacleAbove(folder, to)) continue;
    const isHere = from !== undefined && versioned.has(from) && !isAtOrBelow(from, to) &&
      (await read(folder, from)).kind === step.after.kind;
    if (!isHere && !origin) continue;
    taken.add(to);
    schedule.copies.push({ from: isHere ? from : undefined, to, origin });
    const inside = step.after.kind === "folder"
      ? [...steps.values()].filter(({ path }) => isAtOrBelow(to, path))
      : [step];
    for (const step of isHere ? inside : []) {
      step.passing ??= await read(folder, from + step.path.slice(to.length));
    }
  }
  for (const copy of schedule.copies) {
    const { from, to } = copy;
    const source = from === undefined ? undefined : steps.get(from);
    if (source?.before.kind !== "folder" || source.after.kind !== "absent") continue;
    // Once the folder has moved, nothing else can be taken from it.
    copy.isMove = [...schedule.copies, ...schedule.renames].every((other) =>
      other.from === undefined || !isAtOrBelow(from!, other.from) ||
      other.to === to + other.from.slice(from!.length)
    );
  }
}
