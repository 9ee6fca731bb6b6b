import { Failure } from "../errors.ts";
import { decode, encode } from "../text.ts";
import type { Invocation } from "./invocation.ts";
import { writeBytes } from "./output.ts";

/** Fails with `refusal` unless the user agrees, on the terminal or by --yes. */
export function askUser(
  { flags }: Invocation,
  question: string,
  refusal: string,
  deed: string,
): void {
  if (flags.yes) return;
  if (!Deno.stdin.isTerminal()) {
    throw new Failure(`${refusal}, as there is no terminal to ask on`, `add --yes to ${deed}`);
  }
  writeBytes(Deno.stderr, encode(`${question} [y/N] `));
  const buffer = new Uint8Array(64);
  const answer = decode(buffer.subarray(0, Deno.stdin.readSync(buffer) ?? 0)).trim();
  if (!/^y(es)?$/i.test(answer)) throw new Failure(refusal, `answer y to ${deed}`);
}
