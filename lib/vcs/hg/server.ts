import { Failure } from "../../errors.ts";
import { topOf } from "../../files/read.ts";
import { platform } from "../../platform.ts";
import { type RunResult, start, withTimeLimit } from "../../process.ts";
import type { System } from "../../system.ts";
import { decode, encode } from "../../text.ts";
import { unattended } from "../programs.ts";

const idle: CommandServer[] = [];
const waiting: ((server: CommandServer) => void)[] = [];
let hasStartedOne = false;

/** Most commands end sooner than another server would start. */
const PATIENCE_MS = 150;

/** Starts the first server ahead of its first command. */
export function startHg(system: System): void {
  if (!hasStartedOne) idle.push(new CommandServer(system));
  hasStartedOne = true;
}

async function freeServer(system: System): Promise<CommandServer> {
  startHg(system);
  if (idle.length > 0) return idle.pop()!;
  const { promise, resolve } = Promise.withResolvers<CommandServer>();
  waiting.push(resolve);
  await withTimeLimit(PATIENCE_MS, promise);
  if (!waiting.includes(resolve)) return await promise;
  waiting.splice(waiting.indexOf(resolve), 1);
  return new CommandServer(system);
}

function release(server: CommandServer): void {
  const next = waiting.shift();
  if (next) next(server);
  else idle.push(server);
}

/**
 * Runs an hg command. Starting Python takes longer than most commands do, so they go to hg's
 * command server, which ends when this process closes its input.
 */
export async function runHg(
  system: System,
  args: string[],
  timeoutMs?: number,
): Promise<RunResult> {
  const server = await freeServer(system);
  system.signal?.throwIfAborted();
  let stopping: Promise<void> | undefined;
  const stop = () => stopping = system.launcher.stop(server.child.pid);
  system.signal?.addEventListener("abort", stop);
  try {
    const running = server.run(args);
    const outcome = await (timeoutMs === undefined ? running : withTimeLimit(timeoutMs, running));
    if (!outcome) {
      stop();
      return { code: 255, stdout: "", stderr: "", timedOut: true };
    }
    if (!stopping) release(server);
    return outcome;
  } finally {
    system.signal?.removeEventListener("abort", stop);
    await stopping;
    system.signal?.throwIfAborted();
  }
}

class CommandServer {
  readonly child: Deno.ChildProcess;
  readonly #input: WritableStreamDefaultWriter<Uint8Array>;
  readonly #output: ReadableStreamDefaultReader<Uint8Array>;
  readonly #complaints: Promise<string>;
  #pending: Uint8Array = new Uint8Array();
  #greeted = false;

  constructor(system: System) {
    const program = system.programs.hg!;
    // At the top of the filesystem there is no repository for it to open.
    const cwd = topOf(program);
    this.child = start([program, "serve", "--cmdserver", "pipe", "--config", "cmdserver.log="], {
      cwd,
      env: unattended(system.env),
      stdin: "piped",
      detached: platform.hasSessions,
    });
    this.#input = this.child.stdin.getWriter();
    this.#output = this.child.stdout.getReader();
    this.#complaints = readAll(this.child.stderr);
  }

  async run(args: string[]): Promise<RunResult> {
    await this.#send("runcommand\n", encode(args.join("\0")));
    if (!this.#greeted) await this.#receive();
    this.#greeted = true;
    const text = { o: "", e: "" };
    const decoders = { o: new TextDecoder(), e: new TextDecoder() };
    while (true) {
      const { channel, data } = await this.#receive();
      if (channel === "o" || channel === "e") {
        text[channel] += decoders[channel].decode(data, { stream: true });
      } else if (channel === "r") {
        const code = new DataView(data.buffer, data.byteOffset).getInt32(0);
        return { code, stdout: text.o, stderr: text.e, timedOut: false };
      } else if (isRequest(channel)) await this.#send("", new Uint8Array());
    }
  }

  async #send(prefix: string, data: Uint8Array): Promise<void> {
    const message = new Uint8Array(prefix.length + 4 + data.length);
    message.set(encode(prefix));
    new DataView(message.buffer).setUint32(prefix.length, data.length);
    message.set(data, prefix.length + 4);
    // If the server has ended, the next read says why.
    await this.#input.write(message).catch(() => {});
  }

  async #receive(): Promise<{ channel: string; data: Uint8Array }> {
    const header = await this.#read(5);
    const channel = String.fromCharCode(header[0]!);
    const length = new DataView(header.buffer, header.byteOffset).getUint32(1);
    if (!/[a-zIL]/.test(channel) || length > LARGEST_MESSAGE) {
      throw new Failure(
        "hg printed text while starting",
        "check that `hg version -q` prints one line",
      );
    }
    return { channel, data: await this.#read(isRequest(channel) ? 0 : length) };
  }

  async #read(length: number): Promise<Uint8Array> {
    const data = new Uint8Array(length);
    for (let filled = 0; filled < length;) {
      if (this.#pending.length === 0) {
        const { value } = await this.#output.read();
        if (!value) {
          throw new Failure("hg ended early", "fix what it reports", await this.#complaints);
        }
        this.#pending = value;
      }
      const part = this.#pending.subarray(0, length - filled);
      data.set(part, filled);
      filled += part.length;
      this.#pending = this.#pending.subarray(part.length);
    }
    return data;
  }
}

// Plain text read as a length is larger than this.
const LARGEST_MESSAGE = 2 ** 27;

/** On these channels hg asks for input, and the length is how much it would take. */
const isRequest = (channel: string) => channel === "I" || channel === "L";

async function readAll(stream: ReadableStream<Uint8Array>): Promise<string> {
  let text = "";
  for await (const chunk of stream) text += decode(chunk);
  return text;
}
