// For the systems that cannot list what they ignore.
import ignore from "ignore";
import { at } from "../files/paths.ts";
import { textOf } from "../files/read.ts";
import { type Entry, readableChildrenOf } from "../files/walk.ts";
import { platform } from "../platform.ts";
import { METADATA_FOLDERS } from "./metadata.ts";
import type { Unversioned } from "./status.ts";

/** What one ignore file says of a path below its folder. Undefined if it says nothing. */
export type Rules = (path: string, isFolder: boolean) => boolean | undefined;

/** A kind of ignore file. A path is ignored if any kind ignores it. */
export interface Dialect {
  names: string[];
  parse(text: string): Rules;
  /** The text of files elsewhere, which count as if they were at the top. */
  personal?: string;
  /** The rules of files in the folders above the top, the nearest first. */
  above?: Rules[];
}

export const matcherFor = (lines: string | string[]) =>
  ignore({ ignorecase: platform.foldsNames, allowRelativePaths: true }).add(lines);

export const GITIGNORE: Dialect = {
  names: [".gitignore"],
  parse(text) {
    const matcher = matcherFor(text);
    return (path, isFolder) => {
      const { ignored, unignored } = matcher.test(isFolder ? `${path}/` : path);
      return ignored || unignored ? ignored : undefined;
    };
  },
};

export interface Survey {
  dialects: Dialect[];
  /** These are taken whatever ignores them. */
  versioned?: { has(path: string): boolean };
  /** Called for all that is versioned or not ignored. A folder is entered if it returns true. */
  visit(entry: Entry): boolean;
  /** Called for a folder that was to be entered, but cannot be read. */
  onClosed?(folder: string): void;
}

/** Walks a folder by its ignore files. Returns the outermost ignored paths. */
export function walkUnignored(root: string, survey: Survey): string[] {
  const { dialects, versioned, visit, onClosed } = survey;
  const ignored: string[] = [];
  /** For each dialect, the rules of the folders above, the innermost first. */
  type Stacks = { skip: number; rules: Rules }[][];
  function enter(folder: string, outer: Stacks): void {
    const children = readableChildrenOf(root, folder);
    if (!children) return onClosed?.(folder);
    const stacks = dialects.map(({ names, parse }, index) => {
      const files = children.filter(({ name, kind }) => kind !== "folder" && names.includes(name));
      if (files.length === 0) return outer[index]!;
      const text = files.map(({ path }) => textOf(at(root, path)) ?? "").join("\n");
      return [{ skip: folder ? folder.length + 1 : 0, rules: parse(text) }, ...outer[index]!];
    });
    const ignores = ({ path, kind }: Entry) =>
      stacks.some((stack) => {
        for (const { skip, rules } of stack) {
          const verdict = rules(path.slice(skip), kind === "folder");
          if (verdict !== undefined) return verdict;
        }
      });
    for (const entry of children) {
      if (METADATA_FOLDERS.includes(entry.name)) continue;
      if (!versioned?.has(entry.path) && ignores(entry)) ignored.push(entry.path);
      else if (visit(entry) && entry.kind === "folder") enter(entry.path, stacks);
    }
  }
  enter(
    "",
    dialects.map(({ personal, above = [], parse }) =>
      [...above, ...personal ? [parse(personal)] : []].map((rules) => ({ skip: 0, rules }))
    ),
  );
  return ignored;
}

/** What is not versioned below these top-level names. `outputs` count as ignored. */
export function unversionedBy(
  root: string,
  survey: Required<Pick<Survey, "dialects" | "versioned">>,
  names?: string[],
  outputs: string[] = [],
): Unversioned {
  const wanted = names && new Set(names);
  const skipped = new Set(outputs);
  const untracked: string[] = [];
  const isWanted = (path: string) => path.includes("/") || wanted?.has(path) !== false;
  const ignored = walkUnignored(root, {
    ...survey,
    visit({ path, kind }) {
      if (!isWanted(path) || skipped.has(path)) return false;
      if (kind !== "folder" && !survey.versioned.has(path)) untracked.push(path);
      return true;
    },
  });
  return { untracked, ignored: [...ignored, ...outputs].filter(isWanted) };
}
