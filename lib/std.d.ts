// The standard library's npm build ships no types. These are the functions in use.

declare module "@std/path" {
  export const SEPARATOR: "\\" | "/";
  export const DELIMITER: ";" | ":";
  export function basename(path: string | URL, suffix?: string): string;
  export function dirname(path: string | URL): string;
  export function fromFileUrl(url: string | URL): string;
  export function globToRegExp(glob: string, options?: { caseInsensitive?: boolean }): RegExp;
  export function isAbsolute(path: string): boolean;
  export function join(path: string | URL, ...paths: string[]): string;
  export function normalize(path: string | URL): string;
  export function relative(from: string, to: string): string;
  export function resolve(...pathSegments: string[]): string;
  export function toFileUrl(path: string): URL;
}

declare module "@std/path/posix" {
  export function dirname(path: string | URL): string;
  export function normalize(path: string | URL): string;
}

declare module "@std/path/windows" {
  export function normalize(path: string | URL): string;
}

declare module "@std/fs/ensure-dir" {
  export function ensureDirSync(dir: string | URL): void;
}

declare module "@std/cli/parse-args" {
  export interface ParseOptions {
    alias?: Record<string, string>;
    boolean?: string[];
    string?: string[];
    unknown?: (arg: string, key?: string, value?: unknown) => unknown;
  }
  export function parseArgs(
    args: readonly string[],
    options?: ParseOptions,
  ): { _: (string | number)[]; [flag: string]: unknown };
}

declare module "@std/fmt/bytes" {
  export function format(num: number): string;
}

declare module "@std/text/closest-string" {
  export function closestString(givenWord: string, possibleWords: readonly string[]): string;
}

declare module "@std/bytes/equals" {
  export function equals(a: Uint8Array, b: Uint8Array): boolean;
}

declare module "@std/yaml/parse" {
  export function parse(content: string): unknown;
}
