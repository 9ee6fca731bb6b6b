import pLimit from "p-limit";
import { Failure, systemHint } from "./errors.ts";
import { type Environment, platform } from "./platform.ts";
import type { DescribedProcess, System } from "./system.ts";
import { asByteString, encode, lines, SECOND } from "./text.ts";

export interface StartOptions {
  cwd: string;
  env: Environment;
  stdin?: "piped" | "null" | "inherit";
  output?: "piped" | "null" | "inherit";
  /** Starts a session of its own, which has no terminal to prompt on. */
  detached?: boolean;
}

/** The one place that starts a program. */
export function start([program, ...args]: string[], options: StartOptions): Deno.ChildProcess {
  const { cwd, env, detached, stdin = "null", output = "piped" } = options;
  // cmd does its own unquoting.
  const windowsRawArguments = /(^|\\)cmd(\.exe)?$/i.test(program!);
  const streams = { stdin, stdout: output, stderr: output };
  const call = { args, cwd, env, clearEnv: true, detached, windowsRawArguments, ...streams };
  return new Deno.Command(program!, call).spawn();
}

export interface RunOptions {
  cwd: string;
  env?: Environment;
  input?: string;
  timeoutMs?: number;
  /** Keeps only the end of the output, and does not wait for children that the program leaves. */
  chatty?: boolean;
  /** Hears all of the output, as it comes. */
  onOutput?(bytes: Uint8Array): void;
  /** Gives stdout with one character to a byte. */
  binary?: boolean;
}

export interface RunResult {
  code: number;
  stdout: string;
  stderr: string;
  timedOut: boolean;
}

const TAIL_CHARACTERS = 8192;
const LINGER_MS = 50;

/** On Windows each pipe takes one of Deno's threads, of which it has four a core. With none left it hangs. */
export const withinPipeLimit = pLimit(
  platform.os === "windows" ? navigator.hardwareConcurrency : Infinity,
);

export const run = (system: System, argv: string[], options: RunOptions): Promise<RunResult> =>
  withinPipeLimit(() => runNow(system, argv, options));

async function runNow(system: System, argv: string[], options: RunOptions): Promise<RunResult> {
  system.signal?.throwIfAborted();
  const child = start(argv, {
    cwd: options.cwd,
    env: options.env ?? system.env,
    stdin: options.input === undefined ? "null" : "piped",
    detached: platform.hasSessions,
  });
  let timedOut = false;
  let stopping: Promise<void> | undefined;
  const stop = () => stopping ??= system.launcher.stop(child.pid);
  const timer = options.timeoutMs === undefined ? undefined : setTimeout(() => {
    timedOut = true;
    stop();
  }, options.timeoutMs);
  system.signal?.addEventListener("abort", stop);

  const stdout = collect(child.stdout, options.chatty ? TAIL_CHARACTERS : Infinity, options);
  const stderr = collect(child.stderr, TAIL_CHARACTERS, { onOutput: options.onOutput });
  if (options.input !== undefined) feed(child.stdin, options.input);
  const { code } = await child.status;
  clearTimeout(timer);
  system.signal?.removeEventListener("abort", stop);
  await stopping;

  // An ssh master or a server started with & keeps the pipes open long after the program ends.
  if (!options.chatty && !stopping) await stdout.ended;
  await withTimeLimit(LINGER_MS, Promise.all([stdout.ended, stderr.ended]));
  const outcome = { code, stdout: stdout.take(), stderr: stderr.take(), timedOut };
  system.signal?.throwIfAborted();
  return outcome;
}

function collect(
  stream: ReadableStream<Uint8Array>,
  limit: number,
  { binary, onOutput }: Pick<RunOptions, "binary" | "onOutput">,
) {
  const reader = stream.getReader();
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  let text = "";
  const ended = (async () => {
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      onOutput?.(read.value);
      text += binary ? asByteString(read.value) : decoder.decode(read.value, { stream: true });
      if (text.length > limit) text = text.slice(-limit);
    }
  })();
  const take = () => {
    reader.cancel();
    return text;
  };
  return { ended, take };
}

export function feed(stream: WritableStream<Uint8Array>, input: string): void {
  const writer = stream.getWriter();
  // A program is free to exit without reading its input.
  writer.write(encode(input)).then(() => writer.close()).catch(() => {});
}

/** The promise's value, or undefined if it takes longer than that. */
export async function withTimeLimit<T>(
  milliseconds: number,
  promise: Promise<T>,
): Promise<T | undefined> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const late = new Promise<undefined>((done) =>
    timer = setTimeout(() => done(undefined), milliseconds)
  );
  return await Promise.race([promise, late]).finally(() => clearTimeout(timer));
}

export function delay(milliseconds: number): Promise<void> {
  return new Promise((done) => setTimeout(done, Math.max(0, milliseconds)));
}

/** Like `Promise.all`, but nothing is still running when it rejects, so clean-up is safe. */
export async function together<T extends readonly unknown[] | []>(tasks: T) {
  await Promise.allSettled(tasks);
  return await Promise.all(tasks);
}

const SHOWN_LINES = 20;

/** As much of a program's output as an error shows. */
export const endOf = (output: string): string => lines(output).slice(-SHOWN_LINES).join("\n");

/** The output of a run that has to succeed. */
export function required(label: string, outcome: RunResult): string {
  if (outcome.code === 0) return outcome.stdout;
  const detail = endOf(outcome.stderr.trim() || outcome.stdout.slice(-TAIL_CHARACTERS));
  throw new Failure(
    `${label} failed with exit code ${outcome.code}`,
    systemHint(detail) ?? "fix what it reports, then retry",
    detail,
  );
}

/** Windows allows 32,767 characters on a command line. */
const ARGUMENT_CHARACTERS = 24_000;

/** Splits arguments into groups that each fit on a command line. */
export function* batches(args: string[]): Generator<string[]> {
  let batch: string[] = [];
  let size = 0;
  for (const argument of args) {
    if (size + argument.length > ARGUMENT_CHARACTERS && batch.length > 0) {
      yield batch;
      batch = [];
      size = 0;
    }
    batch.push(argument);
    size += argument.length + 3;
  }
  if (batch.length > 0) yield batch;
}

/** Does the work at most once, and only when it is first asked for. */
export function once<T>(work: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () => result ??= work();
}

/** The time that `ps` gives for one process can move by a second. */
export function isSameProcess(
  a: { pid: number; startedAt: number },
  b: { pid: number; startedAt: number },
): boolean {
  return a.pid === b.pid && Math.abs(a.startedAt - b.startedAt) <= SECOND;
}

/** These processes and all their descendants. */
export function familyOf(pids: number[], all: DescribedProcess[]): number[] {
  const family = new Set(pids);
  for (const member of family) {
    for (const { pid, parent } of all) if (parent === member) family.add(pid);
  }
  return [...family];
}
