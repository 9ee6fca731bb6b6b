import { assertEquals } from "@std/assert";
import { kindOf } from "../../lib/work/kind.ts";

for (
  const [facts, expected] of [
    [{ tracking: "versioned" }, "work"],
    [{ tracking: "scheduled" }, "work"],
    [{ tracking: "untracked" }, "work"],
    [{ tracking: "ignored" }, "output"],
    [{ tracking: "versioned", origin: "draft", isAsGiven: true }, "user's own"],
    [{ tracking: "untracked", origin: "draft" }, "work"],
    [{ tracking: "versioned", origin: "set up", isAsGiven: true }, "set up"],
    [{ tracking: "untracked", origin: "set up" }, "work"],
    [{ tracking: "ignored", origin: "included" }, "included"],
    [{ tracking: "scheduled", origin: "included", isAsGiven: true }, "included"],
    [{ tracking: "versioned", origin: "included" }, "work"],
    [{ tracking: "scheduled", origin: "output" }, "output"],
    [{ tracking: "untracked", isListed: true }, "included"],
    [{ tracking: "ignored", isListed: true }, "included"],
    [{ tracking: "scheduled", isListed: true }, "work"],
    [{ tracking: "untracked", isLocalSettings: true }, "user's own"],
    [{ tracking: "versioned", isLocalSettings: true }, "work"],
  ]
) {
  Deno.test(`${JSON.stringify(facts)} is ${expected}`, () => assertEquals(kindOf(facts), expected));
}
