export const encode = (text: string): Uint8Array<ArrayBuffer> => new TextEncoder().encode(text);

/** Reads UTF-8, dropping a byte order mark. */
export const decode = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);

export const lines = (text: string): string[] => text.split(/\r?\n/).filter(Boolean);

export const nulSeparated = (text: string): string[] => text.split("\0").filter(Boolean);

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Such as "a, b or c". */
export const asList = (words: string[], last: "and" | "or"): string =>
  words.join(", ").replace(/,(?=[^,]*$)/, ` ${last}`);

/** Spells out control characters, so that a name cannot drive the terminal. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** A command as the user would type it. Double quotes are the ones that cmd reads too. */
export function asCommand(words: string[]): string {
  const quoted = (word: string) =>
    /["$`!]|\\(\\|$)/.test(word) ? `'${word.replaceAll("'", "'\\''")}'` : `"${word}"`;
  return words.map((word) => /^[\w./:@+=-]+$/.test(word) ? word : quoted(word)).join(" ");
}

export function withoutCredentials(text: string): string {
  return text.replace(/(\w:\/\/)[^/\s]*@/g, "$1");
}

/** The first 128 bits of SHA-256, in hex. */
export async function digest(content: string | Uint8Array<ArrayBuffer>): Promise<string> {
  const bytes = typeof content === "string" ? encode(content) : content;
  return hex(new Uint8Array(await crypto.subtle.digest("SHA-256", bytes), 0, 16));
}

/** The same for content that is too large to hold. Node's module is slow to load, but streams. */
export async function digestOfChunks(chunks: Iterable<Uint8Array>): Promise<string> {
  const hash = (await import("node:crypto")).createHash("sha256");
  for (const chunk of chunks) hash.update(chunk);
  return hex(hash.digest().subarray(0, 16));
}

export function hex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export const randomId = (): string => hex(crypto.getRandomValues(new Uint8Array(6)));

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export function duration(milliseconds: number): string {
  const units = [[DAY, "d"], [HOUR, "h"], [MINUTE, "m"]] as const;
  const [size, unit] = units.find(([size]) => milliseconds >= size) ?? [SECOND, "s"];
  return `${Math.max(0, Math.round(milliseconds / size))}${unit}`;
}

/** One character for each byte, so that text tools work on any encoding and change nothing. */
export function asByteString(bytes: Uint8Array): string {
  return new TextDecoder("utf-16le").decode(new Uint16Array(bytes));
}

export function asBytes(byteString: string): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(byteString.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = byteString.charCodeAt(index);
  return bytes;
}

const MOST_NAMED = 10;

/** Such as "a, b and 3 more". */
export function someOf(names: string[]): string {
  const more = names.length > MOST_NAMED ? [`${names.length - MOST_NAMED} more`] : [];
  const words = [...names.slice(0, MOST_NAMED), ...more];
  return words.length > 1 ? `${words.slice(0, -1).join(", ")} and ${words.at(-1)}` : words.join();
}
