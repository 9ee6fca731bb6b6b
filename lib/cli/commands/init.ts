import { ensureDirSync } from "@std/fs/ensure-dir";
import { dirname, join } from "@std/path";
import {
  byFile,
  describeAccess,
  missingAccessFor,
  withAccess,
} from "../../claude/outside/access.ts";
import { editSettingsFile } from "../../claude/settings.ts";
import { Failure } from "../../errors.ts";
import { at } from "../../files/paths.ts";
import { exists, realPath } from "../../files/read.ts";
import { isSamePath } from "../../platform_paths.ts";
import { emptyLayer } from "../../project/layers.ts";
import { starterFiles } from "../../setup/init/starter.ts";
import { settingsFor } from "../../setup/trust.ts";
import { projectFolderOf } from "../../state/names.ts";
import { lines } from "../../text.ts";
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
  for (const some of byFile(missing)) {
    editSettingsFile(some[0]!.where, (text) => withAccess(text, some));
    printLines([`added ${describeAccess(some)}, so that agents may work in the worktrees`, ""]);
  }
  if (missing.length > 0) {
    const trees = join(context.stores[0].prepare().root, await projectFolderOf(project.path));
    ensureDirSync(trees);
    // With a file in it, clean-up leaves the folder there.
    Deno.writeTextFileSync(join(trees, "+keep"), "");
  }
  if ((await settingsFor(context, project, {})).unapproved) {
    printLines([
      "next: `wthook trust` approves the commands, and `wthook warm` runs them ahead of time",
    ]);
  }
};
