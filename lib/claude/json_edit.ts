// Edits that leave every other character of a JSON file as it is.
import { findNodeAtLocation, type Node, parseTree } from "jsonc-parser";

export type JsonPath = (string | number)[];

export function nodeAt(text: string, path: JsonPath): Node | undefined {
  const root = parseTree(text, [], { allowTrailingComma: true });
  return root && findNodeAtLocation(root, path);
}

/** A key that the object at `path` has twice. */
export function repeatedKey(text: string, path: JsonPath): string | undefined {
  const keys = nodeAt(text, path)?.children?.map(({ children }) => children?.[0]?.value) ?? [];
  return keys.find((key, index) => keys.indexOf(key) < index);
}

const endOf = (node: Node) => node.offset + node.length;
const splice = (text: string, from: number, to: number, insert = "") =>
  text.slice(0, from) + insert + text.slice(to);

/** Adds a member at the end of the object or array at `path`. */
export function append(
  text: string,
  path: JsonPath,
  key: string | undefined,
  value: unknown,
): string {
  const container = nodeAt(text, path)!;
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const isOneLine = !text.trim().includes("\n") && text.trim() !== "{}";
  const unit = isOneLine ? "" : /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const lineAt = (depth: number) => isOneLine ? "" : eol + unit.repeat(depth);
  const member = lineAt(path.length + 1) + (key === undefined ? "" : `${JSON.stringify(key)}: `) +
    JSON.stringify(value, null, unit).replaceAll("\n", lineAt(path.length + 1));

  const last = container.children?.at(-1);
  if (last) return splice(text, endOf(last), endOf(last), `,${member}`);
  const inside = text.slice(container.offset + 1, endOf(container) - 1);
  return splice(
    text,
    container.offset + 1,
    endOf(container) - 1,
    inside.trimEnd() + member + lineAt(path.length),
  );
}

export function replace(text: string, path: JsonPath, value: unknown): string {
  const node = nodeAt(text, path)!;
  return splice(text, node.offset, endOf(node), JSON.stringify(value));
}

/** Takes out the member at `path` with one comma. Comments around it stay. */
export function remove(text: string, path: JsonPath): string {
  const value = nodeAt(text, path)!;
  const member = value.parent!.type === "property" ? value.parent! : value;
  const siblings = member.parent!.children!;
  const previous = siblings[siblings.indexOf(member) - 1];
  const commaAfter = (node: Node) => {
    const gap = /^(\s|\/\/.*|\/\*[^]*?\*\/)*/.exec(text.slice(endOf(node)))![0];
    return text[endOf(node) + gap.length] === "," ? endOf(node) + gap.length : undefined;
  };
  const before = text.slice(0, member.offset);
  // The line break that ends a comment has to stay.
  const start = /\/\/.*\s*$/.test(before.slice(previous ? endOf(previous) : member.parent!.offset))
    ? member.offset
    : before.trimEnd().length;
  const ownComma = commaAfter(member);
  if (ownComma !== undefined) {
    return splice(splice(text, ownComma, ownComma + 1), start, endOf(member));
  }
  if (!previous) {
    return splice(text, start, endOf(member) + /^\s*/.exec(text.slice(endOf(member)))![0].length);
  }
  const comma = commaAfter(previous)!;
  return splice(splice(text, start, endOf(member)), comma, comma + 1);
}

/** A file that is empty, or has only comments, gets an empty object. */
export function asObject(text: string): string {
  return nodeAt(text, []) ? text : `${text.replace(/[^\n]$/, "$&\n")}{}\n`;
}

/** Adds a value to the list under these keys, and makes the list and the objects around it if need be. */
export function addToList(text: string, keys: string[], value: unknown): string {
  const missing = keys.findIndex((_, index) => !nodeAt(text, keys.slice(0, index + 1)));
  if (missing < 0) return append(text, keys, undefined, value);
  const nested = keys.slice(missing + 1).reduceRight<unknown>((inner, key) => ({ [key]: inner }), [
    value,
  ]);
  return append(text, keys.slice(0, missing), keys[missing], nested);
}
