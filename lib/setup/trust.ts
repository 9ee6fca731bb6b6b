import * as z from "zod/mini";
import { Failure } from "../errors.ts";
import {
  commandsIn,
  effectiveSettings,
  type Subject,
  withoutCommands,
} from "../project/effective.ts";
import type { Layer } from "../project/layers.ts";
import { readProjectLayer } from "../project/read_layer.ts";
import type { Context } from "../state/context.ts";
import { projectFolderOf } from "../state/names.ts";
import type { Named } from "../state/record.ts";
import type { Worktree } from "../state/worktree.ts";
import { digest } from "../text.ts";
import type { Project } from "../vcs/tree.ts";

const Approval = z.object({ project: z.string(), commands: z.string() });

export const UNAPPROVED_NOTE =
  "the project's commands were skipped: approve them with `wthook trust`";

const approvalName = async (project: Project) => `${await projectFolderOf(project.path)}.json`;

/** Changes whenever a command does, or the names that it runs for. */
function commandsDigest({ values }: Layer): Promise<string> {
  return digest(JSON.stringify(commandsIn(values)));
}

export async function approve({ stores: [store] }: Context, project: Project, layer: Layer) {
  const name = await approvalName(project);
  if (store.isNewer("approvals", name)) {
    throw new Failure("a newer wthook wrote this project's approval", "use that version");
  }
  store.write("approvals", name, {
    project: project.path,
    commands: await commandsDigest(layer),
  });
}

async function isApproved(context: Context, project: Project, commands: string): Promise<boolean> {
  const name = await approvalName(project);
  return context.stores.filter((store) => store.exists).some((store) => {
    const approval = store.prepare().read("approvals", name, Approval);
    return approval?.project === project.path && approval.commands === commands;
  });
}

/** The settings for a tree, from the user's checkout, without commands that nobody approved. */
export async function settingsFor(
  context: Context,
  project: Project,
  subject: Subject & { vouchedFor?: string | true },
) {
  const layer = readProjectLayer(project.checkout, context.machine.locations);
  const commands = commandsIn(layer.values).length > 0 ? await commandsDigest(layer) : undefined;
  const vouchedFor = subject.vouchedFor === true ? commands : subject.vouchedFor;
  const unapproved = commands !== undefined && commands !== vouchedFor &&
    !await isApproved(context, project, commands);
  const effective = effectiveSettings(
    context.machine,
    unapproved ? withoutCommands(layer) : layer,
    subject,
  );
  const remarks = layer.refused.map((key) =>
    `"${key}" in ${layer.file} is ignored: a project may not set it`
  );
  if (unapproved) remarks.push(UNAPPROVED_NOTE);
  if (
    subject.untrusted &&
    effective.settings.onCreate.length + effective.settings.prepare.length === 0
  ) {
    remarks.push(
      "this is a pull request's code: prepare, onCreate and onRemove run only if a pr-* rule sets them",
    );
  }
  return { ...effective, layer, unapproved, vouchedFor, remarks };
}

export function settingsOf({ context, record }: Worktree<Named>) {
  return settingsFor(context, record.project, record);
}
