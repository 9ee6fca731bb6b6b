// On Windows svn takes its arguments in the system's code page. A letter that it lacks becomes a
// look-alike or "?", and so names another file.
import { platform } from "../../platform.ts";
import { batches, type RunResult } from "../../process.ts";

type Ask = (args: string[]) => Promise<RunResult>;

const SURVIVES = new Map<string, boolean>();

/** A newer svn refuses the whole call for one such letter. After so many calls, the rest count as lost. */
const MOST_CALLS = 24;

const lettersOf = (text: string): string[] => text.match(/\P{ASCII}/gu) ?? [];

/** Those of the texts that would not reach svn as they are. */
export async function garbledAmong(texts: string[], ask: Ask): Promise<Set<string>> {
  if (platform.os !== "windows") return new Set();
  const unknown = [...new Set(texts.flatMap(lettersOf))].filter((one) => !SURVIVES.has(one));
  // One letter to an argument: a look-alike quote can then spell no option.
  const queue = [...batches(unknown.map((letter) => `./wthook-${letter}@`))];
  const echoed = new Set<string>();
  for (let calls = 0; queue.length > 0 && calls < MOST_CALLS; calls++) {
    const batch = queue.shift()!;
    const { code, stdout } = await ask(["status", "--xml", ...batch]);
    for (const [, letter] of stdout.matchAll(/path="wthook-(.)"/gu)) echoed.add(letter!);
    if (code !== 0 && batch.length > 1) queue.push(batch.splice(0, batch.length / 2), batch);
  }
  for (const letter of unknown) SURVIVES.set(letter, echoed.has(letter));
  return new Set(texts.filter((text) => lettersOf(text).some((letter) => !SURVIVES.get(letter))));
}
