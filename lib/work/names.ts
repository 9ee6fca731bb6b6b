import { at } from "../files/paths.ts";
import { exists } from "../files/read.ts";
import { absent, hasContent } from "../files/version.ts";
import type { Change, Conflict } from "./change.ts";
import type { Checkout } from "./checkout.ts";

/** Finds under which name a checkout has each file, when earlier applies may have renamed it. */
export class Names {
  /** The names that earlier applies gave, and that the tree no longer has. */
  readonly #dropped: Set<string>;
  readonly #claimed = new Set<string>();

  constructor(private readonly checkout: Checkout, root: string, changes: Change[]) {
    const isDropped = ({ path, base, work }: Change) =>
      base.kind === "absent" && work.kind === "absent" && checkout.sent.has(path) &&
      !exists(at(root, path));
    this.#dropped = new Set(changes.filter(isDropped).map(({ path }) => path));
  }

  /** Whether the file of that name has turned out to be an earlier name of another. */
  isClaimed(path: string): boolean {
    return this.#claimed.has(path);
  }

  async find(change: Change): Promise<{ change: Change; held: string } | Conflict> {
    const { path, from } = change;
    const { sent, folder, read } = this.checkout;
    const isThere = (await read(folder, path)).kind !== "absent";
    if (from === undefined) {
      const earlier = !isThere && hasContent(change.work)
        ? await this.#earlierName(change)
        : undefined;
      return { change, held: earlier ?? path };
    }
    const former = await this.#claimFirst([
      from,
      ...[...this.#dropped].filter((name) => sent.get(name)!.from === from),
    ]);
    if (former && isThere) {
      return { path, reason: `renamed from ${former}, but your checkout has both` };
    }
    if (former || isThere || sent.get(path)?.from === from) return { change, held: former ?? path };
    if (!sent.has(from)) {
      return { path, reason: `renamed from ${from}, which is missing in your checkout` };
    }
    // The old name has gone, by an earlier apply or along with a draft, so this is just a new file.
    return { change: { ...change, base: absent(change.base), committed: undefined }, held: path };
  }

  /** The name under which a new file, or one that has its own name back, was applied before. */
  #earlierName({ path, base, work }: Change): Promise<string | undefined> {
    const { sent, pending } = this.checkout;
    return this.#claimFirst(
      [...this.#dropped].filter((name) =>
        base.kind === "absent"
          ? sent.get(name)!.sent.fingerprint === work.fingerprint
          : sent.get(name)!.from === path && pending.has(name) && !pending.has(path)
      ),
    );
  }

  async #claimFirst(names: string[]): Promise<string | undefined> {
    for (const name of names) {
      if (!hasContent(await this.checkout.read(this.checkout.folder, name))) continue;
      if (this.#dropped.delete(name)) this.#claimed.add(name);
      return name;
    }
    return undefined;
  }
}
