import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { unaccounted } from "../../lib/apply/audit.ts";
import { splitLines } from "../../lib/files/version.ts";
import { hunksBetween, withHunks } from "../../lib/merge/hunks.ts";
import { mergeLines, VERBATIM } from "../../lib/merge/lines.ts";
import { edited, edits, linesLostOrInvented, text } from "../support/random_edits.ts";

Deno.test("the hunks of two texts lead from one to the other", async () => {
  await fc.assert(
    fc.property(text, text, (a, b) => assertEquals(withHunks(a, hunksBetween(a, b), b), b)),
    { seed: 1 },
  );
});

Deno.test("texts that are too unlike are one hunk, but many new lines are no trouble", () => {
  const lines = Array.from({ length: 20_000 }, (_, index) => `${index}\n`);
  assertEquals(hunksBetween(lines, lines.toReversed()).length, 1);
  assertEquals(
    hunksBetween(lines, lines.map((line, index) => index % 2 ? `new ${line}` : line)).length,
    10_000,
  );
});

Deno.test("a clean merge never loses or invents a line", async () => {
  let clean = 0;
  await fc.assert(
    fc.property(text, edits, edits, edits, (base, shared, mine, other) => {
      const common = edited(base, shared.slice(0, 1));
      const sides = [mine, other].map((own) => edited(common, own));
      const { text, clean: isClean } = mergeLines(base, ...sides);
      if (!isClean) return;
      clean++;
      // An edit that both sides made may be taken as one, or be beyond telling from two.
      const wrong = [base, common].map((ancestor) =>
        linesLostOrInvented(text, ...[ancestor, ...sides].map((lines) => lines.join("")))
      );
      assert(wrong.some(({ length }) => length === 0), text);
    }),
    { seed: 2, numRuns: 3000 },
  );
  assert(clean > 1000);
});

const ID = { keywords: ["Id"], lineEndings: false };
const ENDINGS = {
  keywords: [],
  lineEndings: true,
};
for (
  const [name, base, ours, theirs, expected, conversion] of [
    ["edits apart", "a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n", "A\nb\nC\n"],
    ["edits that touch", "a\nb\n", "A\nb\n", "a\nB\n", undefined],
    ["one edit on both sides", "a\nb\nc\n", "A\nb\nc\n", "A\nb\nC\n", "A\nb\nC\n"],
    [
      "one of several like lines deleted twice",
      "a\nx\nx\nx\nb\n",
      "a\nx\nx\nb\n",
      "A\nx\nx\nb\n",
      undefined,
    ],
    ["a missing last ending", "a\nb\nc", "A\nb\nc", "a\nb\nc\nd", "A\nb\nc\nd"],
    ["an expanded keyword", "$Id: 1 $\na\n", "$Id: 2 $\na\n", "$Id: 1 $\nA\n", "$Id: 2 $\nA\n", ID],
    [
      "a keyword that is not expanded",
      "$Id: 1 $\na\n",
      "$Id: 2 $\na\n",
      "$Id: 1 $\nA\n",
      undefined,
    ],
    ["another keyword", "$URL: a $x\n", "$URL: b $x\n", "$URL: c $x\n", undefined, ID],
    ["converted endings", "a\nb\n", "a\r\nb\r\n", "a\nB\n", "a\r\nB\r\n", ENDINGS],
    ["a union", "a\n", "a\nb\n", "a\nc\n", "a\nb\nc\n", { ...VERBATIM, method: "union" }],
    ["endings that nothing converts", "a\nb\n", "a\r\nb\r\n", "a\nB\n", undefined],
  ]
) {
  Deno.test(`merging: ${name}`, () => {
    const { text, clean } = mergeLines(...[base, ours, theirs].map(splitLines), conversion);
    assertEquals(clean ? text : undefined, expected);
  });
}

Deno.test("a changed path has to be in exactly one list", () => {
  const account = { delivered: ["a", "twice"], conflicts: ["b", "twice"], leftBehind: ["nested"] };
  assertEquals(unaccounted(["a", "b", "nested/c", "lost", "twice"], account), ["lost", "twice"]);
});
