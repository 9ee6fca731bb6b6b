import { assertEquals } from "@std/assert";
import { deleteTree } from "../../lib/files/delete.ts";
import { absent, linesOf } from "../../lib/files/version.ts";
import { ancestorFor, deliver, withDraftKept } from "../../lib/merge/across.ts";
import { mergeProperties } from "../../lib/merge/properties.ts";
import { Merger, writtenVersion } from "../../lib/merge/versions.ts";

/** Each word of a text is a line, and "-" is no file. */
async function withVersions(action) {
  const folder = Deno.makeTempDirSync({ prefix: "wthook-" });
  const scratch = () => Deno.makeTempDirSync({ dir: folder });
  const version = (words) =>
    words === "-"
      ? absent({ source: "" })
      : writtenVersion(scratch(), `${words.replaceAll(" ", "\n")}\n`, false);
  try {
    await action(new Merger(scratch), (...texts) => Promise.all(texts.map(version)));
  } finally {
    deleteTree(folder);
  }
}

const wordsOf = (version) =>
  version.kind === "absent" ? "-" : linesOf(version).map((line) => line.trim()).join(" ");

const BASE = "a b c d e";

for (
  const [name, sent, tree, target, revertedTo, expected] of [
    ["nothing was sent", BASE, "A b c d e", "a b c d E", undefined, "A b c d E"],
    [
      "more work beside what was sent",
      "A b c d e",
      "A B c d e",
      "A b c d E",
      undefined,
      "A B c d E",
    ],
    ["taken back", "A b c d e", BASE, "A b c d E", undefined, "a b c d E"],
    ["merely reverted", "A b c d e", "A b C d e", BASE, BASE, "A b C d e"],
    ["removed later", "A b c d e", "A b C d e", BASE, undefined, "a b C d e, changed since"],
    ["rewritten", "A b c d e", "A b c d e", "X b c d e", undefined, "X b c d e, changed since"],
    ["rewritten on both sides", "A b c d e", "Y b c d e", "X b c d e", undefined, "conflict"],
    ["copied by hand", "A b c d e", "Y b c d e", "Y b c d E", undefined, "Y b c d E"],
    ["removed on both sides", "A b c d e", BASE, BASE, undefined, BASE],
    ["deleted later", "A b c d e", "A b c d e", "-", undefined, "-, changed since"],
  ]
) {
  Deno.test(`delivering: ${name}`, () =>
    withVersions(async (merger, versions) => {
      const [base, ...sides] = await versions(BASE, sent, tree, target, revertedTo ?? BASE);
      const result = await deliver(merger, {
        base,
        sent: sides[0],
        tree: sides[1],
        target: sides[2],
      }, revertedTo && sides[3]);
      assertEquals(
        result.conflict
          ? "conflict"
          : wordsOf(result.value) + (result.isChangedSince ? ", changed since" : ""),
        expected,
      );
    }));
}

for (
  const [newBase, expected] of [["A B c d E", "A B c d e"], ["A b c d E", "A b c d e"], [
    "a b c d E",
    BASE,
  ], ["X b c d e", BASE]]
) {
  Deno.test(`an update to ${newBase} merges from ${expected}`, () =>
    withVersions(async (merger, versions) => {
      const [base, target, ...sent] = await versions(BASE, newBase, "A B c d e", "A b c d e");
      assertEquals(wordsOf(await ancestorFor(merger, base, target, sent)), expected);
    }));
}

for (
  const [name, tree, expected] of [
    ["reverted", BASE, "a NEW b c d e"],
    ["reverted beside other work", "a b c d E", "a NEW b c d E"],
    ["edited further", "a NEWER b c d e", "a NEWER b c d e"],
    ["moved", "a b c d NEW e", "a b c d NEW e"],
  ]
) {
  Deno.test(`the user's draft, ${name}`, () =>
    withVersions(async (merger, versions) => {
      assertEquals(
        wordsOf(await withDraftKept(merger, ...await versions(BASE, "a NEW b c d e", tree))),
        expected,
      );
    }));
}

Deno.test("properties merge one by one, and a clash keeps ours", () => {
  assertEquals(
    mergeProperties({ gone: "1", both: "1" }, { gone: "1", both: "2", mine: "1" }, {
      both: "3",
      theirs: "1",
    }),
    { properties: { both: "2", mine: "1", theirs: "1" }, clashes: ["both"] },
  );
});
