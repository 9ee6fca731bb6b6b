import { type Trouble, troubleOf } from "./platform.ts";

/** An error as a user meets it. Only the cause is logged: `detail` may quote a program's output. */
export class Failure extends Error {
  constructor(
    cause: string,
    readonly hint: string,
    readonly detail = "",
    readonly exitCode: 1 | 2 = 1,
  ) {
    super(cause);
  }
}

export function usageFailure(cause: string, hint: string, detail = ""): Failure {
  return new Failure(cause, hint, detail, 2);
}

// The words are those of git, svn and hg, which wthook runs in English.
const SYSTEM_HINTS: { trouble?: Trouble; words: RegExp; hint: string }[] = [
  {
    trouble: "full",
    words: /no space left|quota|not enough space|disk is full|unable to write file/i,
    hint: "free some disk space (`wthook gc` helps), then retry",
  },
  {
    trouble: "read-only",
    words: /read-only file system/i,
    hint: 'make it writable, or set "root" in wthook.json to another folder',
  },
  {
    trouble: "held",
    words: /\bE72003[23]\b/,
    hint: "close the programs that have files open there, then retry",
  },
  {
    trouble: "denied",
    words: /permission denied|\bE720005\b/i,
    hint: "check that path's owner and permissions, then retry",
  },
  {
    words: /is already under version control|already versioned/i,
    hint: "if you have excluded that folder from your checkout, bring it back, then retry",
  },
];

export function asFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  const cause = error instanceof Error ? error.message : String(error);
  return new Failure(cause, systemHint(cause) ?? "run `wthook doctor` to check the set-up");
}

/** The next step for an operating-system error quoted in `text`. */
export function systemHint(text: string): string | undefined {
  const troubles = troubleOf(text);
  return SYSTEM_HINTS.find(({ trouble, words }) => troubles.includes(trouble!) || words.test(text))
    ?.hint;
}

/** Whether Deno's permission system, rather than the operating system, refused. */
export function isDenial(error: unknown): boolean {
  return error instanceof Error && /^Requires \w+ access/.test(error.message);
}

/** Whether the operating system refused a write for good, as on a read-only disk. */
export function isWriteProtected(error: unknown): boolean {
  const troubles = error instanceof Error ? troubleOf(error.message) : [];
  return troubles.includes("read-only") || troubles.includes("denied");
}
