import { asByteString, encode } from "../text.ts";
import { ancestorsOf, at, foldName, nameOf, obstacleAbove, parentOf } from "./paths.ts";
import { chunksOf, fingerprint, infoOf, isExecutable, namesIn } from "./read.ts";
import { entryKindOf } from "./walk.ts";

/** What a system versions of a path beside its content. Each character of a value is one byte. */
export type Properties = Record<string, string>;

/** What is at one path in one tree. */
export interface Version {
  kind: "absent" | "file" | "link" | "folder";
  /** Equal for equal kind, content and executable bit. */
  fingerprint: string;
  executable: boolean;
  /** Where its content can be read. */
  source: string;
  /** Undefined where the path is not versioned, or its system has none. */
  properties?: Properties;
}

/** Whatever lies behind a link counts as absent. */
export async function versionAt(root: string, path: string): Promise<Version> {
  return obstacleAbove(root, path)
    ? absent({ source: at(root, path) })
    : await versionOfFile(at(root, path));
}

async function versionOfFile(source: string): Promise<Version> {
  const info = infoOf(source);
  if (!info) return absent({ source });
  const found = entryKindOf(info);
  const kind = found === "special" ? "file" : found;
  return {
    kind,
    fingerprint: await fingerprint(source, info),
    executable: kind === "file" && isExecutable(info),
    source,
  };
}

/**
 * `versionAt` for many paths, while no folder turns into a link. Two that differ only in letter
 * case are told apart on any disk.
 */
export function versionReader(paths: string[]): typeof versionAt {
  const names = new Set(paths.flatMap((path) => [...ancestorsOf(path), path]));
  const caseVariants = new Set(
    [...Map.groupBy(names, foldName).values()].filter(({ length }) => length > 1).flat(),
  );
  const checked = new Set<string>();
  return async (root, path) => {
    const source = at(root, path);
    const parent = at(root, parentOf(path));
    const isMisspelt = caseVariants.size > 0 &&
      [...ancestorsOf(path), path].some((name) =>
        caseVariants.has(name) && !namesIn(at(root, parentOf(name))).includes(nameOf(name))
      );
    if (isMisspelt || (!checked.has(parent) && obstacleAbove(root, path))) {
      return absent({ source });
    }
    const version = await versionOfFile(source);
    if (path && version.kind !== "absent") checked.add(parent);
    return version;
  };
}

export function absent({ source }: Pick<Version, "source">): Version {
  return { kind: "absent", fingerprint: "absent", executable: false, source };
}

export const hasContent = ({ kind }: Version): boolean => kind === "file" || kind === "link";

export function sameContent(a: Version, b: Version): boolean {
  return a.fingerprint.replace(/^program:/, "file:") ===
    b.fingerprint.replace(/^program:/, "file:");
}

/** A larger file counts as binary. */
const LARGEST_TEXT_BYTES = 256 * 1024 * 1024;

const mayBeText = ({ isFile, size }: Deno.FileInfo) => isFile && size <= LARGEST_TEXT_BYTES;

/** The length of `linesOf`, found without holding the content. */
export function lineCountOf(version: Version): number | undefined {
  if (version.kind !== "file") return linesOf(version)?.length;
  if (!mayBeText(Deno.lstatSync(version.source))) return undefined;
  let count = 0;
  let isLineOpen = false;
  for (const chunk of chunksOf(version.source)) {
    if (chunk.includes(0)) return undefined;
    for (let index = 0; index < chunk.length; index++) if (chunk[index] === 10) count++;
    isLineOpen = chunk.at(-1) !== 10;
  }
  return count + Number(isLineOpen);
}

/** The content as lines with their endings, one character to a byte. Undefined if it is binary. */
export function linesOf(version: Version): string[] | undefined {
  if (!hasContent(version)) return [];
  const { kind, source } = version;
  if (kind === "file" && !mayBeText(Deno.lstatSync(source))) return undefined;
  const bytes = kind === "link" ? encode(Deno.readLinkSync(source)) : Deno.readFileSync(source);
  return bytes.includes(0) ? undefined : splitLines(asByteString(bytes));
}

export const splitLines = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

export function differingProperties(a: Properties = {}, b: Properties = {}): string[] {
  return Object.keys({ ...a, ...b }).filter((name) => a[name] !== b[name]);
}

export const sameProperties = (a?: Properties, b?: Properties): boolean =>
  differingProperties(a, b).length === 0;

export function sameVersion(a: Version, b: Version): boolean {
  return a.fingerprint === b.fingerprint &&
    (a.kind === "absent" || sameProperties(a.properties, b.properties));
}

/** The version with that fingerprint, whose content is known to be at `source`. */
export function knownVersion(fingerprint: string, source: string): Version {
  const word = fingerprint.split(":")[0];
  const kind = word === "absent" || word === "link" || word === "folder" ? word : "file";
  return { kind, fingerprint, executable: word === "program", source };
}
