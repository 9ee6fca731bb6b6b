import { assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { append, remove } from "../../lib/claude/json_edit.ts";
import { parseEditedJson } from "../../lib/files/edited.ts";

Deno.test("appending a member and removing it gives back the text, in any layout", async () => {
  const objects = fc.dictionary(
    fc.constantFrom("a", "b c", "//"),
    fc.jsonValue({ maxDepth: 2 }).filter((value) => !/__proto__/.test(JSON.stringify(value))),
  );
  await fc.assert(
    fc.asyncProperty(
      objects,
      fc.constantFrom("", " ", "    ", "\t"),
      fc.constantFrom("\n", "\r\n"),
      (value, indent, eol) => {
        const text = `${JSON.stringify(value, null, indent)}\n`.replaceAll("\n", eol);
        const longer = append(text, [], "new", [{ x: 1 }]);
        assertEquals(JSON.parse(longer), { ...JSON.parse(text), new: [{ x: 1 }] });
        assertEquals(remove(longer, ["new"]), text);
      },
    ),
    { seed: 5, numRuns: 300 },
  );
});

Deno.test("removing any member leaves comments and valid commas", () => {
  const text = '{ // top\n  "a": 1, // one\n  "b": 2 /* two */,\n  "c": 3,\n}';
  for (const key of ["a", "b", "c"]) {
    const { [key]: _, ...rest } = { a: 1, b: 2, c: 3 };
    const shorter = remove(text, [key]);
    assertEquals([{ ...parseEditedJson("", shorter) }, shorter.match(/top|one|two/g)], [rest, [
      "top",
      "one",
      "two",
    ]]);
  }
});
