// Files that a person edits.
import { parse, type ParseError, printParseErrorCode } from "jsonc-parser";
import { Failure } from "../errors.ts";
import { LARGEST_INPUT_BYTES } from "./json.ts";
import { unlessAbsent } from "./read.ts";

/** The text of a file that a person edits, if there is one. */
export function readEditedFile(path: string): string | undefined {
  const info = unlessAbsent(() => Deno.statSync(path));
  // Claude Code's sandbox mounts the null device on settings files that are not there.
  if (!info || info.isCharDevice) return undefined;
  if (!info.isFile) throw new Failure(`${path} is not a file`, "move it away");
  if (info.size > LARGEST_INPUT_BYTES) {
    throw new Failure(`${path} is larger than 1 MB`, "shorten it, or move it away");
  }
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(Deno.readFileSync(path));
    // UTF-16 with no byte order mark is valid UTF-8.
    if (!text.includes("\0")) return text;
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
  }
  throw new Failure(`${path} is not UTF-8 text`, "save it as UTF-8");
}

/** Parses JSON that may have comments and trailing commas. An empty file is an empty object. */
export function parseEditedJson(path: string, text: string): unknown {
  const errors: ParseError[] = [];
  const value = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return value === undefined ? {} : value;
  const before = text.slice(0, first.offset).split("\n");
  const what = printParseErrorCode(first.error).replace(/(?<=.)[A-Z]/g, " $&").toLowerCase();
  throw new Failure(
    `${path} is not valid JSON: ${what} at line ${before.length}, column ${
      before.at(-1)!.length + 1
    }`,
    /escape/.test(what) ? "write each \\ in a path as \\\\ or /" : "correct the file, then retry",
  );
}
