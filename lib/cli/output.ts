import { asFailure } from "../errors.ts";
import { encode, printable, SECOND, withoutCredentials } from "../text.ts";

type Stream = typeof Deno.stdout;

export function writeBytes(stream: Stream, bytes: Uint8Array): void {
  endProgress();
  writeAll(stream, bytes);
}

function writeAll(stream: Stream, bytes: Uint8Array): void {
  try {
    for (let written = 0; written < bytes.length;) {
      written += stream.writeSync(bytes.subarray(written));
    }
  } catch (error) {
    // The reader has seen enough, as `head` does.
    if (!(error instanceof Deno.errors.BrokenPipe)) throw error;
  }
}

/** Prints text as it is. Names and paths in it must have gone through `printable`. */
export const print = (text: string): void => writeBytes(Deno.stdout, encode(`${text}\n`));

export function printLines(lines: string[]): void {
  if (lines.length > 0) print(lines.map(printable).join("\n"));
}

/** JSON leaves some control characters raw, though it has escapes for them. */
export function printJson(value: unknown): void {
  printLines(JSON.stringify(value, null, 2).split("\n"));
}

/** Writes to stderr, which never carries the result. */
export function tell(...lines: string[]): void {
  writeBytes(
    Deno.stderr,
    encode(lines.map((line) => `${printable(withoutCredentials(line))}\n`).join("")),
  );
}

/** The one place where an error is shown. Returns the exit code. */
export function reportFailure(error: unknown): number {
  const { message, detail, hint, exitCode } = asFailure(error);
  const details = detail ? detail.trimEnd().replaceAll("\t", "  ").split(/\r?\n/) : [];
  tell(`error: ${message}`, ...details, `hint: ${hint}`);
  return exitCode;
}

let ticker: ReturnType<typeof setInterval> | undefined;
let currentStep = "";
let isShowing = false;
const CLEAR_LINE = "\r\x1b[K";

/** On a terminal, shows the step with a running time once the command has taken half a second. */
export function showProgress(step: string): void {
  currentStep = printable(withoutCredentials(step)).slice(0, 60);
  if (ticker !== undefined || !Deno.stderr.isTerminal()) return;
  ticker = setInterval(() => {
    isShowing = true;
    writeAll(
      Deno.stderr,
      encode(`${CLEAR_LINE}${currentStep}... ${Math.round(performance.now() / SECOND)}s`),
    );
  }, SECOND / 2);
}

export function endProgress(): void {
  clearInterval(ticker);
  ticker = undefined;
  if (isShowing) writeAll(Deno.stderr, encode(CLEAR_LINE));
  isShowing = false;
}
