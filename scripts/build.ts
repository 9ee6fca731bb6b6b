import { dirname, relative } from "@std/path";
import { setMode } from "../lib/files/write.ts";
import { BUNDLE, bundle, CHECK_BUILD_NOTICE, compile, EXECUTABLE, REPOSITORY } from "./compile.ts";
import { sh } from "./shell.ts";

await bundle("main.ts", dirname(BUNDLE));
if (await compile(BUNDLE, EXECUTABLE) === "check") console.log(CHECK_BUILD_NOTICE);
// Deno 1.41 leaves it writable by everyone.
setMode(EXECUTABLE, 0o755);
console.log(`Built ${relative(REPOSITORY, EXECUTABLE)}: ${await sh([EXECUTABLE, "--version"])}`);
