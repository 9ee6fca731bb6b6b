import { ensureDirSync } from "@std/fs/ensure-dir";
import { dirname } from "@std/path";
import { accessLines, missingAccessFor, withAccess } from "../../claude/outside/access.ts";
import { editSettingsFile } from "../../claude/settings.ts";
import { Failure } from "../../errors.ts";
import { at } from "../../files/paths.ts";
import { exists, realPath } from "../../files/read.ts";
import { isSamePath } from "../../platform_paths.ts";
import { emptyLayer } from "../../project/layers.ts";
import { starterFiles } from "../../setup/init/starter.ts";
import { settingsFor } from "../../setup/trust.ts";
import { lines } from "../../text.ts";
import { LOCAL_SETTINGS } from "../../vcs/include_list.ts";
import type { Handler } from "../invocation.ts";
import { printLines } from "../output.ts";
import { claudeFiles, requiredOrigin } from "../subject.ts";

export const run: Handler = async (invocation, context) => {
  const { project, project: { checkout } } = requiredOrigin(invocation);
  const folder = at(checkout, ".claude");
  if (!isSamePath(realPath(folder), folder)) {
    throw new Failure(`${folder} is a link`, "write wthook.json there by hand");
  }
  if (isSamePath(folder, realPath(context.machine.locations.config))) {
    throw new Failure(
      `${folder} holds your settings for every project`,
      "run this inside a project",
    );
  }
  const { settings, includes } = await starterFiles(context, project);
  const files = [
    [emptyLayer(folder).file, settings],
    [at(checkout, ".worktreeinclude"), includes],
  ] as const;
  for (const [file, text] of files) {
    const isThere = exists(file);
    if (!isThere) {
      ensureDirSync(dirname(file));
      Deno.writeTextFileSync(file, text, { createNew: true });
    }
    const heading = isThere ? `kept ${file} as it is; a new one would be:` : `wrote ${file}:`;
    printLines([heading, ...lines(text).map((line) => `  ${line}`), ""]);
  }
  const missing = await missingAccessFor(context, project, claudeFiles(invocation));
  if (missing.length > 0) {
    const file = at(checkout, LOCAL_SETTINGS);
    editSettingsFile({ scope: "local", file }, (text) => withAccess(text, missing));
    printLines([
      `added to ${file}, so that agents may work in the worktrees:`,
      `  ${accessLines(missing)}`,
      "",
    ]);
  }
  if ((await settingsFor(context, project, {})).unapproved) {
    printLines([
      "next: `wthook trust` approves the commands, and `wthook warm` runs them ahead of time",
    ]);
  }
};
