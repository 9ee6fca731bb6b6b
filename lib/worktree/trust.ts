import * as z from "zod/mini";
import { Failure } from "../errors.ts";
import { FORMAT, readStored } from "../files/json.ts";
import { textOf } from "../files/read.ts";
import {
  commandsIn,
  effectiveSettings,
  type Subject,
  withoutCommands,
} from "../settings/effective.ts";
import { type Layer, readProjectLayer } from "../settings/layers.ts";
import { digest } from "../text.ts";
import type { Project } from "../vcs/backend.ts";
import type { Context } from "./context.ts";
import { projectFolderOf } from "./names.ts";
import { isNewerFormat } from "./store.ts";
import type { Worktree } from "./worktree.ts";

const Approval = z.object({ format: z.literal(FORMAT), project: z.string(), commands: z.string() });

export const UNAPPROVED_NOTE =
  "the project's commands were skipped: approve them with `wthook trust`";

const approvalName = async (project: Project) => `${await projectFolderOf(project.path)}.json`;

/** Changes whenever a command does, or the names that it runs for. */
export function commandsDigest({ values }: Layer): Promise<string> {
  return digest(JSON.stringify(commandsIn(values)));
}

export async function approve({ stores: [store] }: Context, project: Project, layer: Layer) {
  const name = await approvalName(project);
  if (isNewerFormat(textOf(store.path("approvals", name)))) {
    throw new Failure("a newer wthook wrote this project's approval", "use that version");
  }
  store.write("approvals", name, {
    format: FORMAT,
    project: project.path,
    commands: await commandsDigest(layer),
  });
}

async function isApproved(context: Context, project: Project, commands: string): Promise<boolean> {
  const name = await approvalName(project);
  return context.stores.filter((store) => store.exists).some((store) => {
    const approval = readStored(store.prepare().path("approvals", name), Approval);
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
  return { ...effective, layer, unapproved, vouchedFor };
}

export function settingsOf({ context, record }: Worktree) {
  return settingsFor(context, record.project, record);
}
