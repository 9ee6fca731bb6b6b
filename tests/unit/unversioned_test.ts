import { assertEquals } from "@std/assert";
import { unversionedFiles } from "../../lib/setup/contents.ts";

Deno.test("what a system calls unversioned counts, however the disk spells it", () => {
  const composed = "caf\u00e9";
  const decomposed = "cafe\u0301";
  const found = [`${decomposed}.txt`, `${decomposed}/out.log`, "versioned", "new/file"];
  const untracked = [`${composed}.txt`, "new", "unseen"];
  assertEquals(
    unversionedFiles(found, { untracked, ignored: [composed] }, (path) => path === "new"),
    [`${composed}.txt`, `${composed}/out.log`, "new/file", "unseen"],
  );
});
