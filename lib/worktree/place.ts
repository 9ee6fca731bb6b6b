import { dirname, join } from "@std/path";
import { Failure } from "../errors.ts";
import { deleteIfEmpty } from "../files/delete.ts";
import { exists, realPath } from "../files/read.ts";
import { isSamePath } from "../platform.ts";
import { type Context, exclusive } from "./context.ts";
import { PLACED, type TreeRecord } from "./record.ts";
import { Worktree } from "./worktree.ts";

/** Runs `action` while nobody else can take the name, and gives it the trees that may have it. */
export function withName<T>(
  context: Context,
  project: TreeRecord["project"],
  name: string,
  action: (namesakes: Worktree[]) => Promise<T>,
): Promise<T> {
  // Names that differ only in case are one folder and one branch on many machines.
  const folded = name.toLowerCase();
  return exclusive(context, context.stores[0], `name ${folded} ${project.path}`, () =>
    action(
      Worktree.all(context, project)
        .filter(({ record }) =>
          PLACED.includes(record.state) && record.name.toLowerCase() === folded
        ),
    ));
}

/** An empty folder makes way. Anything else at the path is somebody's. */
export function clearPlace(place: string): void {
  if (!isSamePath(realPath(dirname(place)), dirname(place))) {
    throw new Failure(`${dirname(place)} is a link`, "move it away: wthook writes through no link");
  }
  if (deleteIfEmpty(place)) return;
  throw new Failure(
    `${place} already exists, and wthook has no readable record of it`,
    "move it away, or choose another name",
  );
}

/** A root inside the checkout must not show up in its status. */
export function hideFromProject(root: string): void {
  const file = join(root, ".gitignore");
  if (!exists(file)) Deno.writeTextFileSync(file, "*\n");
}
