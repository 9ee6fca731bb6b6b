// How the versions that went between a tree and a checkout are stored.
import * as v from "valibot";
import { isSamePath } from "../platform.ts";
import { digest } from "../text.ts";
import { TreeRecord } from "./record.ts";
import { type Area, Store } from "./store.ts";

export const StoredProperties = v.record(v.string(), v.string());

export const StoredVersion = v.object({
  fingerprint: v.string(),
  /** The copy of its content, from the store's own folder. */
  file: v.string(),
  properties: v.optional(StoredProperties),
});
export type StoredVersion = v.InferOutput<typeof StoredVersion>;

const StoredEntry = v.object({
  path: v.string(),
  from: v.optional(v.string()),
  base: StoredVersion,
  sent: StoredVersion,
  since: v.optional(v.object({ position: v.string(), target: v.string(), sent: StoredVersion })),
});
export type StoredEntry = v.InferOutput<typeof StoredEntry>;

export const StoredSent = v.object({
  draft: v.array(StoredEntry),
  /** By the target's path. The project's own checkout is "", as it may move. */
  targets: v.record(v.string(), v.array(StoredEntry)),
});
export type StoredSent = v.InferOutput<typeof StoredSent>;

export const sentFileOf = (id: string): string => `${id}/sent.json`;

export function targetKey({ project }: TreeRecord, checkout: string): string {
  return isSamePath(checkout, project.checkout) ? "" : checkout;
}

/** Formats 1 and 2 kept each round of each path, oldest first. */
export const Rounds = v.array(v.object({
  path: v.string(),
  from: v.optional(v.string()),
  copy: v.optional(v.string()),
  base: v.string(),
  work: v.string(),
  properties: v.optional(v.object({ base: StoredProperties, work: StoredProperties })),
}));

/** The last round of a path is what was sent. Its copies stay in `folder`. */
export async function fromRounds(
  rounds: v.InferOutput<typeof Rounds>,
  folder: string,
): Promise<StoredEntry[]> {
  const entries = new Map<string, StoredEntry>();
  for (const { path, from, copy, base, work, properties } of rounds) {
    const name = `${folder}/${copy ?? await digest(path)}`;
    entries.set(path, {
      path,
      from,
      base: { fingerprint: base, file: `${name}.base`, properties: properties?.base },
      sent: { fingerprint: work, file: `${name}.work`, properties: properties?.work },
    });
  }
  return [...entries.values()];
}

export async function readSent(store: Store, record: TreeRecord): Promise<StoredSent> {
  const current = store.read("applied", sentFileOf(record.id), StoredSent);
  if (current) return current;
  const convert = (area: Area, name: string) => {
    const index = store.read(area, `${name}/index.json`, v.object({ entries: Rounds }));
    return fromRounds(index?.entries ?? [], `${area}/${name}`);
  };
  const draft = await convert("extras", `${record.id}/start`);
  const applied = await convert("applied", record.id);
  if (applied.length === 0) return { draft, targets: {} };
  const { checkout } = "usedAt" in record && record.appliedTo || record.project;
  return { draft, targets: { [targetKey(record, checkout)]: applied } };
}
