import { deleteTree } from "../../files/delete.ts";
import { at, foldersOf } from "../../files/paths.ts";
import { infoOf, namesIn, textOf, unlessAbsent, versionOf } from "../../files/read.ts";
import { mirrorFiles } from "../mirror.ts";
import { anyOf, type Hg } from "./client.ts";

/** What hg needs to take a set of working files as its own. */
export interface Mirrored {
  dirstate: Map<string, Uint8Array>;
  parent: string;
}

// Below this many files, hg's own checkout is as quick as a copy.
const FEWEST_FILES = 200;

/** Extensions that keep working-copy state of their own, which a dirstate does not carry. */
const OWN_STATE = /^(exp-sparse|largefiles|narrowhg-experimental)$/m;

/** A function that copies the source's versioned files, unless hg should write them itself. */
export async function prepareMirror(source: Hg) {
  const { folder, system } = source;
  const requires = ["requires", "store/requires"].map((file) => textOf(at(folder, `.hg/${file}`)));
  const isBusy = ["wlock", "updatestate"].some((file) => infoOf(at(folder, `.hg/${file}`)));
  if (isBusy || OWN_STATE.test(requires.join("\n"))) return undefined;
  const version = versionOf(at(folder, ".hg/dirstate"));
  const dirstate = dirstateOf(folder);
  const parents = await source.log("parents()");
  const files = parents.length === 1 ? await source.files("--rev", parents[0]!) : [];
  if (files.length < FEWEST_FILES || version !== versionOf(at(folder, ".hg/dirstate"))) {
    return undefined;
  }

  return async (to: string): Promise<Mirrored> => {
    const versioned = new Set(files);
    const folders = foldersOf(files);
    await mirrorFiles(
      system,
      folder,
      to,
      ({ path, kind }) => (kind === "folder" ? folders : versioned).has(path),
    );
    return { dirstate, parent: parents[0]! };
  };
}

export function dirstateOf(folder: string): Mirrored["dirstate"] {
  const names = namesIn(at(folder, ".hg")).filter((name) => /^dirstate(\.[0-9a-f]+)?$/.test(name));
  return new Map(names.flatMap((name) => {
    const content = unlessAbsent(() => Deno.readFileSync(at(folder, `.hg/${name}`)));
    return content ? [[name, content]] : [];
  }));
}

/** Makes copied files the clone's own, if their dirstate fits it. */
export async function adoptFiles(clone: Hg, { dirstate, parent }: Mirrored): Promise<boolean> {
  // The second format has a data file beside the dirstate itself.
  const isSecondFormat = /^dirstate-v2$/m.test(textOf(at(clone.folder, ".hg/requires")) ?? "");
  if (isSecondFormat !== dirstate.size > 1) return false;
  if ((await clone.log(anyOf([parent]))).length === 0) return false;
  for (const [name, content] of dirstate) {
    Deno.writeFileSync(at(clone.folder, `.hg/${name}`), content);
  }
  return true;
}

export function deleteWorkingFiles(folder: string): void {
  for (const name of namesIn(folder)) if (name !== ".hg") deleteTree(at(folder, name));
}
