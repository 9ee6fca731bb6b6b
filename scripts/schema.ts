import { join } from "@std/path";
import { toJSONSchema } from "zod/mini";
import { SettingsFile } from "../lib/project/schema.ts";
import { REPOSITORY } from "./compile.ts";

export const SCHEMA_FILE = join(REPOSITORY, "docs", "wthook.schema.json");

export const jsonSchema = () => ({
  title: "wthook.json",
  ...toJSONSchema(SettingsFile),
});

if (import.meta.main) {
  Deno.writeTextFileSync(SCHEMA_FILE, `${JSON.stringify(jsonSchema(), null, 2)}\n`);
}
