import * as fc from "fast-check";
import { splitLines } from "../../lib/files/version.ts";

const line = fc.oneof(
  fc.constantFrom(
    "\n",
    "}\n",
    "}\r\n",
    "same\n",
    'echo "$URL: a $x"\n',
    'echo "$URL: b $x"\n',
    "$Id$\n",
  ),
  fc.tuple(fc.nat(999), fc.constantFrom("\n", "\n", "\r\n")).map(([number, end]) =>
    `line ${number}${end}`
  ),
);

export const text = fc.array(line, { minLength: 12, maxLength: 40, size: "max" });

/** Each is a place, how many lines go there, and the lines that come. */
export const edits = fc.array(fc.tuple(fc.nat(40), fc.nat(2), fc.array(line, { maxLength: 2 })), {
  maxLength: 3,
});

export function edited(lines, changes) {
  return changes.reduce(
    (all, [place, count, added]) => all.toSpliced(place % (all.length + 1), count, ...added),
    lines,
  );
}

/** The lines that are not there as often as the changes of both sides make it. */
export function linesLostOrInvented(result, base, ours, theirs) {
  const texts = [result, base, ours, theirs].map(splitLines);
  return [...new Set(texts.flat())].filter((line) => {
    const [found, was, mine, other] = texts.map((lines) =>
      lines.filter((one) => one === line).length
    );
    const sum = mine + other - was;
    // An edit that both sides made counts once.
    const bounds = (mine - was) * (other - was) > 0 ? [sum, mine, other] : [sum];
    return found < Math.min(...bounds) || found > Math.max(...bounds);
  });
}
