import { sameVersion, type Version, versionReader } from "../files/version.ts";
import { Manifest } from "../setup/manifest.ts";
import { Worktree } from "../state/worktree.ts";
import { LOCAL_SETTINGS } from "../vcs/include_list.ts";
import type { PathFacts } from "./kind.ts";
import { Sent } from "./sent.ts";

/** Gathers what is recorded about the paths of a tree, for `kindOf`. */
export class Origins {
  /** The paths of the user's draft that are as they came, and those that are back at the base. */
  readonly untouchedDraft = new Set<string>();
  readonly revertedDraft = new Set<string>();

  private constructor(readonly manifest: Manifest, readonly sent: Sent) {}

  static async of(worktree: Worktree, root: string): Promise<Origins> {
    const origins = new Origins(new Manifest(worktree, root), await Sent.of(worktree));
    const { draft } = origins.sent;
    if (draft.size === 0) return origins;
    const read = await treeReader(worktree, root, [...draft.keys()]);
    for (const [path, { base, sent }] of draft) {
      const now = await read(path);
      if (sameVersion(now, sent)) origins.untouchedDraft.add(path);
      else if (sameVersion(now, base)) origins.revertedDraft.add(path);
    }
    return origins;
  }

  async factsOf(
    path: string,
    tracking: PathFacts["tracking"],
    isListed = false,
  ): Promise<PathFacts> {
    const known = { tracking, isListed, isLocalSettings: path === LOCAL_SETTINGS };
    if (this.untouchedDraft.has(path) || this.revertedDraft.has(path)) {
      return { ...known, origin: "draft", isAsGiven: true };
    }
    return { ...known, ...await this.manifest.originOf(path, tracking) };
  }
}

/** Reads these paths of a tree, with their properties. */
export async function treeReader(worktree: Worktree, root: string, paths: string[]) {
  const properties = await (await worktree.vcs.delivery()).properties?.(paths, worktree.at(root));
  const read = versionReader(paths);
  return async (path: string): Promise<Version> => ({
    ...await read(root, path),
    properties: properties?.get(path),
  });
}
