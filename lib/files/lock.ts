import { withTimeLimit } from "../process.ts";
import { deleteTree } from "./delete.ts";
import { infoOf } from "./read.ts";

export interface Lock {
  release(): void;
}

export interface LockOptions {
  /** Needs the file to be there, and opens it only for reading. */
  shared?: boolean;
  /** Leaves the file in place, for those who share it. */
  lasting?: boolean;
  signal?: AbortSignal;
}

/** Waits for an operating-system lock, which ends with its process however that ends. */
export async function lock(path: string, options: LockOptions = {}): Promise<Lock> {
  const { shared = false, lasting = shared, signal } = options;
  while (true) {
    signal?.throwIfAborted();
    const file = Deno.openSync(path, { create: !shared, read: true, write: !shared });
    await untilAborted(file.lock(!shared), () => file.close(), signal);
    // The holder deletes the file as it lets go; a lock on a deleted file guards nothing.
    if (infoOf(path)?.ino === file.statSync().ino) {
      return {
        release() {
          if (!lasting) deleteTree(path);
          file.close();
        },
      };
    }
    file.close();
  }
}

function untilAborted(wait: Promise<void>, giveBack: () => void, signal?: AbortSignal) {
  return new Promise<void>((resolve, reject) => {
    const abort = () => {
      wait.then(giveBack, giveBack);
      reject(signal?.reason);
    };
    signal?.addEventListener("abort", abort);
    wait.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}

const PATIENCE_MS = 500;

/** The lock, unless another process is busy with it. */
export async function lockIfFree(path: string): Promise<Lock | undefined> {
  const giveUp = new AbortController();
  const pending = lock(path, { signal: giveUp.signal });
  const held = await withTimeLimit(PATIENCE_MS, pending);
  if (held) return held;
  giveUp.abort();
  return await pending.catch(() => undefined);
}

export async function holding<T>(held: Lock, action: () => T): Promise<Awaited<T>> {
  try {
    return await action();
  } finally {
    held.release();
  }
}
