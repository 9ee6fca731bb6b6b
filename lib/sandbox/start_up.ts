/**
 * `@std/path` and `ignore` peek at `process` as they load, which makes Deno set up its whole
 * emulation of Node: 10 ms in each thread. Both do as well without it.
 */
export async function withoutNodeGlobal<T>(load: () => Promise<T>): Promise<T> {
  const descriptor = Object.getOwnPropertyDescriptor(globalThis, "process");
  Reflect.deleteProperty(globalThis, "process");
  const loaded = await load();
  if (descriptor) Object.defineProperty(globalThis, "process", descriptor);
  return loaded;
}
