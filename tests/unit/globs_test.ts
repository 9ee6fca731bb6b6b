import { assertEquals } from "@std/assert";
import { globsBelow } from "../../lib/files/globs.ts";

for (
  const [glob, expected] of [
    ["home/me/shop/**/.env", ["**/.env"]],
    ["home/*/shop/secrets/*", ["secrets/*"]],
    ["**/shop/a.md", ["**/shop/a.md", "a.md"]],
    ["home/me", ["**"]],
    ["home/you/shop/.env", []],
  ]
) {
  Deno.test(`from /home/me/shop, ${glob} is ${expected}`, () =>
    assertEquals(globsBelow(glob, ["home", "me", "shop"]), expected));
}
