import { eastAsianWidth } from "get-east-asian-width";
import { printable } from "../text.ts";

function widthOf(text: string): number {
  return [...text.replace(/\p{M}/gu, "")]
    .reduce((width, character) => width + eastAsianWidth(character.codePointAt(0)!), 0);
}

/** Pads the columns to the width that they take on a terminal. */
export function aligned(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, widthOf(row[column]!)), 0)
  );
  return cells.map((row) =>
    row.map((cell, column) => cell + " ".repeat(widths[column]! - widthOf(cell))).join("  ")
      .trimEnd()
  );
}

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };
export type Style = keyof typeof STYLES;

/** Colours text for stdout, if that is a terminal whose user wants colour. */
export function painter(
  env: Record<string, string>,
): (style: Style | undefined, text: string) => string {
  const wanted = Deno.stdout.isTerminal() && !env.NO_COLOR && env.TERM !== "dumb";
  return (style, text) => wanted && style ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text;
}
