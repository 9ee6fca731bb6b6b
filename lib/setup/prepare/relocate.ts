// Outputs that hold the path of the tree that they were built in.
import { ensureDirSync } from "@std/fs/ensure-dir";
import { basename, dirname, resolve } from "@std/path";
import * as z from "zod/mini";
import { linkLike, Selection } from "../../files/copy.ts";
import { deleteTree } from "../../files/delete.ts";
import { at, nameOf, pathInside } from "../../files/paths.ts";
import { chunksOf } from "../../files/read.ts";
import type { Entry } from "../../files/walk.ts";
import { withSlashes } from "../../platform_paths.ts";
import { Worktree } from "../../state/worktree.ts";
import type { System } from "../../system.ts";
import { asBytes, asByteString } from "../../text.ts";

export const Relocation = z.object({
  builtAt: z.string(),
  /** The files in which that path is to be replaced. */
  files: z.array(z.string()),
  /** Links into the tree, which are made anew. */
  links: z.array(
    z.object({
      path: z.string(),
      target: z.string(),
      type: z.enum(["file", "dir", "junction"]),
    }),
  ),
});
export type Relocation = z.infer<typeof Relocation>;

/** Text in which a path is just a path: no length, offset or checksum depends on it. */
const REWRITABLE = [
  // The scripts that package managers write.
  /(^|\/)(\.bin|bin|Scripts)\/[^/]+$/,
  /(^|\/)(pyvenv\.cfg|direct_url\.json|__editable__[^/]*\.py|[^/]+\.(pth|egg-link))$/,
  /(^|\/)node_modules\/\.(modules\.yaml|pnpm-workspace-state[^/]*\.json)$/,
];
/** What a build leaves behind, and nothing needs afterwards. */
export const DISPENSABLE = new RegExp(
  [
    // Python writes its compiled files again.
    /(^|\/)__pycache__\/[^/]+\.pyc$/,
    /(^|\/)(gem_make\.out|mkmf\.log|gems\/[^/]+\/ext\/(.+\/)?Makefile)$/,
    // node-gyp's
    /(^|\/)node_modules\/.+\.target\.mk$/,
    /(^|\/)node_modules\/.+\/build\/(.+\/)?([^/]*Makefile|config\.gypi|[^/]+\.(sln|vcxproj|vcxproj\.filters))$/,
    /(^|\/)node_modules\/.+\/build\/(Release|Debug)\/((\.deps|obj|obj\.target)\/.+|[^/]+\.(a|lib|pdb|iobj|ipdb))$/,
  ].map(({ source }) => source).join("|"),
);

/** A path that no shell, JSON or URL would quote or escape, apart from its separators. */
const isSimple = (path: string) => /^[\w/\\:.+-]+$/.test(path);

/** Each way in which text may spell the path. */
const spellingsOf = (path: string) => [path.replaceAll("\\", "\\\\"), path, withSlashes(path)];

function replaced(text: string, from: string, to: string): string {
  const olds = spellingsOf(from);
  const news = spellingsOf(to);
  const escaped = olds.map((spelling) => spelling.replace(/[\\.+]/g, "\\$&"));
  const pattern = new RegExp(`(${escaped.join("|")})(?![\\w.+-])`, "g");
  return text.replace(pattern, (found) => news[olds.indexOf(found)]!);
}

/** Finds the path of the tree in any text, however that has quoted or escaped it. */
function traceOf({ place, record }: Worktree): RegExp {
  if (!record.inCheckout) return new RegExp(record.projectFolder.slice(-"-12345678".length));
  const words = ["claude", "worktrees", ...basename(place).match(/[a-z0-9]+/gi) ?? []];
  return new RegExp(words.join(".{1,8}"), "s");
}

/** More than any match of a trace. */
const OVERLAP = 1024;

function holds(file: string, trace: RegExp): boolean {
  const decoder = new TextDecoder("latin1");
  let end = "";
  for (const chunk of chunksOf(file)) {
    const text = end + decoder.decode(chunk);
    if (trace.test(text)) return true;
    end = text.slice(-OVERLAP);
  }
  return false;
}

/** What can be saved as it is, and how the rest is mended. Else why that is not sure to be right. */
export function planRelocation(worktree: Worktree, all: Entry[]) {
  const { place } = worktree;
  const trace = traceOf(worktree);
  const relocation: Relocation = { builtAt: place, files: [], links: [] };
  const selection = new Selection();
  for (const entry of all) {
    const { path, kind } = entry;
    const file = at(place, path);
    const unsure = `${path} holds the path that it was built at`;
    if (kind === "special") return `${path} is neither a file nor a link`;
    if (kind === "link" && trace.test(Deno.readLinkSync(file))) {
      const link = linkLike(file, path);
      const target = pathInside(place, resolve(dirname(file), link.target));
      if (target === undefined) return unsure;
      relocation.links.push({ ...link, target });
      selection.offer(entry, false);
    } else if (kind !== "file" || !holds(file, trace)) selection.offer(entry, true);
    else if (DISPENSABLE.test(path)) selection.offer(entry, false);
    else {
      if (!REWRITABLE.some((pattern) => pattern.test(path)) || !isSimple(place)) return unsure;
      const text = asByteString(Deno.readFileSync(file));
      if (text.includes("\0") || trace.test(replaced(text, place, ""))) return unsure;
      relocation.files.push(path);
      selection.offer(entry, true);
    }
  }
  return { relocation, selection };
}

/** Older kernels read no more of a script's first line. */
const LONGEST_SHEBANG = 127;

/** Makes the copies in `folder` fit a tree at `place`. False if they cannot be made to. */
export async function relocate(
  system: System,
  { builtAt, files, links }: Relocation,
  folder: string,
  place: string,
): Promise<boolean> {
  if (files.length > 0 && !isSimple(place)) return false;
  for (const path of files) {
    const before = asByteString(Deno.readFileSync(at(folder, path)));
    const after = asJustInstalled(path, replaced(before, builtAt, place));
    if (shebangLength(after) > Math.max(shebangLength(before), LONGEST_SHEBANG)) return false;
    const { mode } = Deno.statSync(at(folder, path));
    deleteTree(at(folder, path));
    Deno.writeFileSync(at(folder, path), asBytes(after), { mode: mode ?? undefined });
  }
  for (const { path } of links) ensureDirSync(dirname(at(folder, path)));
  if (links.length === 0) return true;
  await system.launcher.symlink(
    links.map(({ path, target, type }) => ({
      path: at(folder, path),
      target: at(place, target),
      type,
    })),
  );
  return true;
}

const shebangLength = (text: string) => /^#!.*/.exec(text)?.[0].length ?? 0;

/** pnpm installs again if a manifest is newer than this time, and a new tree's all are. */
function asJustInstalled(path: string, text: string): string {
  if (!nameOf(path).startsWith(".pnpm-workspace-state")) return text;
  return text.replace(/(?<="lastValidatedTimestamp": *)\d+/, String(Date.now()));
}
