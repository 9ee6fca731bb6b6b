import { assertEquals } from "@std/assert";
import { isMisread } from "../../lib/files/paths.ts";
import { withGarbledNames } from "../../lib/vcs/hg/code_page.ts";
import { emptyStatus } from "../../lib/vcs/status.ts";

Deno.test("names that hg cannot spell are work if they are new, and are marked if hg reports them", () => {
  const status = {
    ...emptyStatus(),
    edited: ["plain.txt", "é.txt"],
    untracked: ["new.txt", "\ufffd.txt"],
  };
  const garbled = new Set(["é.txt", "\ufffd.txt", "日本.txt", "old-ü.txt"]);
  const { edited, untracked } = withGarbledNames(status, garbled, [
    "new.txt",
    "日本.txt",
    "old-ü.txt",
  ], (path) => !path.startsWith("old"));
  assertEquals([edited.map(isMisread), untracked], [[false, true], ["new.txt", "日本.txt"]]);
});
