import { withinPipeLimit } from "../lib/process.ts";
import { decode, encode } from "../lib/text.ts";

export interface ShellOptions {
  cwd?: string;
  env?: Record<string, string>;
  clearEnv?: boolean;
  input?: string | Uint8Array;
}

export interface ShellResult {
  code: number;
  stdout: string;
  stderr: string;
  bytes: Uint8Array;
}

/** Starts a program. `result` settles when it has ended and closed its output. */
export function spawn([program, ...args]: string[], { input, ...options }: ShellOptions = {}) {
  const stdin = input === undefined ? "null" : "piped";
  const child = new Deno.Command(program!, {
    ...options,
    args,
    stdin,
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  if (input !== undefined) {
    const writer = child.stdin.getWriter();
    writer.write(typeof input === "string" ? encode(input) : input).then(() => writer.close())
      .catch(() => {});
  }
  const result = child.output().then(({ code, stdout, stderr }): ShellResult => (
    { code, stdout: decode(stdout), stderr: decode(stderr), bytes: stdout }
  ));
  return { child, result };
}

/** Runs a program to its end. One that is not installed gives 127, as in a shell. */
export async function attempt(argv: string[], options?: ShellOptions): Promise<ShellResult> {
  try {
    return await withinPipeLimit(() => spawn(argv, options).result);
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
    return { code: 127, stdout: "", stderr: error.message, bytes: new Uint8Array() };
  }
}

/** The output of a program that has to succeed, without its last line break. */
export async function sh(argv: string[], options?: ShellOptions): Promise<string> {
  const { code, stdout, stderr } = await attempt(argv, options);
  if (code !== 0) throw new Error(`${argv.join(" ")} exited with ${code}\n${stdout}${stderr}`);
  return stdout.replace(/\r?\n$/, "");
}
