// What a tree's task is called, from Claude Code's files. It is the model's or the user's own text.
import { basename, dirname, join } from "@std/path";
import * as z from "zod/mini";
import { parseStored } from "../files/json.ts";
import { chunksOf, infoOf } from "../files/read.ts";
import { isAutomaticName } from "../state/names.ts";
import { Worktree } from "../state/worktree.ts";
import { decode, lines, withoutCredentials } from "../text.ts";

const LONGEST_TITLE = 48;
const text = z.optional(z.string());
const Line = z.object({
  type: text,
  customTitle: text,
  aiTitle: text,
  description: text,
  isMeta: z.optional(z.boolean()),
  message: z.optional(
    z.object({ content: z.union([z.string(), z.array(z.object({ text }))]) }),
  ),
});

export function titleOf({ record, place }: Worktree): string | undefined {
  if (!("transcript" in record) || typeof record.transcript !== "string") return undefined;
  const { transcript, name } = record;
  // With --worktree, the session moves to a folder that is named after the tree.
  const files = isAutomaticName(name)
    ? [join(transcript.replace(/\.jsonl$/, ""), "subagents", `${name}.meta.json`)]
    : [
      join(transcriptsOf(place, transcript), basename(transcript)),
      transcript,
    ];
  const found = files.flatMap(firstLinesOf).flatMap((line) => parseStored(line, Line) ?? []);
  const prompts = found.filter(({ type, isMeta }) => type === "user" && !isMeta).flatMap((
    { message },
  ) =>
    typeof message?.content === "string"
      ? message.content
      : message?.content.map(({ text }) => text)
  );
  const title = [
    ...(["customTitle", "aiTitle", "description"] as const).map((key) =>
      found.findLast((line) => line[key])?.[key]
    ),
    // The client's own remarks are in tags.
    ...prompts.filter((prompt) => !prompt?.startsWith("<")),
  ].find((one) => one?.trim());
  const letters = [
    ...withoutCredentials(title ?? "").slice(0, 500).replace(/[\s\p{Cc}\p{Cf}]+/gu, " ").trim(),
  ];
  return (letters.length > LONGEST_TITLE ? [...letters.slice(0, LONGEST_TITLE - 1), "…"] : letters)
    .join("") || undefined;
}

function firstLinesOf(file: string): string[] {
  try {
    if (!infoOf(file)?.isFile) return [];
    const [chunk] = chunksOf(file, 256 * 1024);
    const all = lines(decode(chunk ?? new Uint8Array()));
    return file.endsWith(".json")
      ? [all.join("")]
      : all.filter((line) => /"type":"user"|Title":/.test(line));
  } catch {
    // A title is not worth an error.
    return [];
  }
}

/** Where Claude Code keeps the sessions that begin in a folder, found from any other transcript. */
export const transcriptsOf = (folder: string, other: string): string =>
  join(dirname(dirname(other)), folder.replace(/[^a-zA-Z0-9]/g, "-"));
