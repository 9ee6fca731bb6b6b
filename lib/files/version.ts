import { asByteString, encode } from "../text.ts";
import { at, obstacleAbove } from "./paths.ts";
import { fingerprint, infoOf, isExecutable, LARGEST_READ_BYTES } from "./read.ts";

/** What is at one path in one tree. */
export interface Version {
  kind: "absent" | "file" | "link" | "folder";
  /** Equal for equal kind, content and executable bit. */
  print: string;
  executable: boolean;
  /** Where its content can be read. */
  source: string;
}

/** Whatever lies behind a link counts as absent. */
export async function versionAt(root: string, path: string): Promise<Version> {
  const source = at(root, path);
  const info = obstacleAbove(root, path) ? undefined : infoOf(source);
  if (!info) return { kind: "absent", print: "absent", executable: false, source };
  const kind = info.isSymlink ? "link" : info.isDirectory ? "folder" : "file";
  return {
    kind,
    print: await fingerprint(source),
    executable: kind === "file" && isExecutable(info),
    source,
  };
}

export function absent({ source }: Version): Version {
  return { kind: "absent", print: "absent", executable: false, source };
}

export const hasContent = ({ kind }: Version): boolean => kind === "file" || kind === "link";

export function sameContent(a: Version, b: Version): boolean {
  return a.print.replace(/^program:/, "file:") === b.print.replace(/^program:/, "file:");
}

/** The content as lines with their endings, one character to a byte. Undefined if it is binary. */
export function linesOf(version: Version): string[] | undefined {
  if (!hasContent(version)) return [];
  const { kind, source } = version;
  const info = Deno.lstatSync(source);
  if (kind === "file" && (!info.isFile || info.size > LARGEST_READ_BYTES)) return undefined;
  const bytes = kind === "link" ? encode(Deno.readLinkSync(source)) : Deno.readFileSync(source);
  return bytes.includes(0) ? undefined : splitLines(asByteString(bytes));
}

export const splitLines = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
