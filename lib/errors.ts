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

const SYSTEM_HINTS: [RegExp, string][] = [
  [
    /no space left|quota|not enough space|disk is full|unable to write file/i,
    "free some disk space (`wthook gc` helps), then retry",
  ],
  [/read-only file system/i, 'make it writable, or set "root" in wthook.json to another folder'],
  [/permission denied|access is denied/i, "check that path's owner and permissions, then retry"],
  [
    /is already under version control|already versioned/i,
    "if you have excluded that folder from your checkout, bring it back, then retry",
  ],
  [/used by another process/i, "close the programs that have files open there, then retry"],
];

export function asFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  const cause = error instanceof Error ? error.message : String(error);
  return new Failure(cause, systemHint(cause) ?? "run `wthook doctor` to check the set-up");
}

/** The next step for an operating-system error quoted in `text`. */
export function systemHint(text: string): string | undefined {
  return SYSTEM_HINTS.find(([pattern]) => pattern.test(text))?.[1];
}

/** Whether Deno's permission system, rather than the operating system, refused. */
export function isDenial(error: unknown): boolean {
  return error instanceof Error && /^Requires \w+ access/.test(error.message);
}
