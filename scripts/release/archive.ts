import { zipSync } from "fflate";
import { hex } from "../../lib/text.ts";

export interface Member {
  content: Uint8Array;
  mode: number;
}

const UNIX = 3;
const REGULAR_FILE = 0o100000;

/** A zip file, which every target can open with what it comes with. It keeps the modes. */
export function zipOf(members: Record<string, Member>): Uint8Array<ArrayBuffer> {
  const entries = Object.entries(members).map(([name, { content, mode }]) => [
    name,
    [content, { os: UNIX, attrs: (REGULAR_FILE | mode) << 16, mtime: new Date(2020, 0) }],
  ]);
  return new Uint8Array(zipSync(Object.fromEntries(entries)));
}

/** A line as `sha256sum` writes it. */
export async function checksumLine(
  name: string,
  content: Uint8Array<ArrayBuffer>,
): Promise<string> {
  return `${hex(new Uint8Array(await crypto.subtle.digest("SHA-256", content)))}  ${name}\n`;
}
