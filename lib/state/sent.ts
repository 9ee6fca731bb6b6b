// How the versions that went between a tree and a checkout are stored.
import * as z from "zod/mini";
import { isSamePath } from "../platform_paths.ts";
import { digest } from "../text.ts";
import { TreeRecord } from "./record.ts";
import { type Area, Store } from "./store.ts";

export const StoredProperties = z.record(z.string(), z.string());

export const StoredVersion = z.object({
  fingerprint: z.string(),
  /** The copy of its content, from the store's own folder. */
  file: z.string(),
  properties: z.optional(StoredProperties),
});
export type StoredVersion = z.infer<typeof StoredVersion>;

const StoredEntry = z.object({
  path: z.string(),
  from: z.optional(z.string()),
  base: StoredVersion,
  sent: StoredVersion,
  since: z.optional(z.object({ position: z.string(), target: z.string(), sent: StoredVersion })),
});
export type StoredEntry = z.infer<typeof StoredEntry>;

export const StoredSent = z.object({
  draft: z.array(StoredEntry),
  /** By the target's path. The project's own checkout is "", as it may move. */
  targets: z.record(z.string(), z.array(StoredEntry)),
});
export type StoredSent = z.infer<typeof StoredSent>;

export const sentFileOf = (id: string): string => `${id}/sent.json`;

export function targetKey({ project }: TreeRecord, checkout: string): string {
  return isSamePath(checkout, project.checkout) ? "" : checkout;
}

/** Formats 1 and 2 kept each round of each path, oldest first. */
export const Rounds = z.array(z.object({
  path: z.string(),
  from: z.optional(z.string()),
  copy: z.optional(z.string()),
  base: z.string(),
  work: z.string(),
  properties: z.optional(z.object({ base: StoredProperties, work: StoredProperties })),
}));

/** The last round of a path is what was sent. Its copies stay in `folder`. */
export async function fromRounds(
  rounds: z.infer<typeof Rounds>,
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
    const index = store.read(area, `${name}/index.json`, z.object({ entries: Rounds }));
    return fromRounds(index?.entries ?? [], `${area}/${name}`);
  };
  const draft = await convert("extras", `${record.id}/start`);
  const applied = await convert("applied", record.id);
  if (applied.length === 0) return { draft, targets: {} };
  const { checkout } = "usedAt" in record && record.appliedTo || record.project;
  return { draft, targets: { [targetKey(record, checkout)]: applied } };
}
