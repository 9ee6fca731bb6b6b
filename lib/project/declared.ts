import { Failure } from "../errors.ts";
import { at } from "../files/paths.ts";
import { realPath } from "../files/read.ts";
import { isSamePath } from "../platform_paths.ts";
import { isPlainPath } from "../vcs/metadata.ts";
import { backendOf, folderWith, perforceAt, projectAt, projectOfKind } from "../vcs/systems.ts";
import type { Project } from "../vcs/tree.ts";
import type { Layer } from "./layers.ts";
import { readProjectLayer } from "./read_layer.ts";
import type { Search } from "./search.ts";

/** The project that the settings in this folder make of it, if they say what it is. */
export function declaredProject(folder: string, { locations, env }: Search): Project | undefined {
  let layer: Layer;
  try {
    layer = readProjectLayer(folder, locations);
  } catch (error) {
    // A checkout is a project in any case, and whatever needs its settings will report this.
    if (projectAt(folder)) return undefined;
    throw error;
  }
  const { file, values: { vcs, members } } = layer;
  if (vcs === undefined && members === undefined) return undefined;
  const own = vcs === undefined ? projectAt(folder) : projectOfKind(folder, vcs);
  if (vcs !== undefined && !own) {
    // The file may be versioned, and so lie in a worktree of another kind.
    if (projectAt(folder)) return undefined;
    throw new Failure(
      `${file} sets "vcs" to "${vcs}", but ${folder} is no such checkout`,
      'correct it, or set "none"',
    );
  }
  if (!members) return own;
  if (own && !backendOf(own).program) {
    throw new Failure(`${file} asks for a plain copy and for "members"`, "take one of the two out");
  }
  const checkouts = new Map(own ? [["", own]] : []);
  for (const entry of members) {
    const path = entry.replaceAll("\\", "/").replace(/^(\.\/)+|\/+$/g, "");
    const inner = at(folder, path);
    if (!isPlainPath(path) || !isSamePath(realPath(inner), inner)) {
      throw new Failure(
        `${file}: the member "${entry}" is not inside ${folder}`,
        'give a path from there, with no ".." and through no link',
      );
    }
    const chosen = readProjectLayer(inner, locations).values.vcs;
    const found = chosen
      ? projectOfKind(inner, chosen)
      : projectAt(inner) ?? perforceAt(inner, env);
    if (!found) {
      throw new Failure(
        `${file}: the member "${entry}" is not a checkout`,
        "check it out there, or take it off the list",
      );
    }
    checkouts.set(path, found);
  }
  return folderWith(folder, checkouts);
}
