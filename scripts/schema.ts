import { join } from "@std/path";
import { toJsonSchema } from "@valibot/to-json-schema";
import { SettingsFile } from "../lib/project/schema.ts";
import { REPOSITORY } from "./compile.ts";

export const SCHEMA_FILE = join(REPOSITORY, "docs", "wthook.schema.json");

export const jsonSchema = () => ({
  title: "wthook.json",
  ...toJsonSchema(SettingsFile, { typeMode: "output", target: "draft-2020-12" }),
});

if (import.meta.main) {
  Deno.writeTextFileSync(SCHEMA_FILE, `${JSON.stringify(jsonSchema(), null, 2)}\n`);
}
