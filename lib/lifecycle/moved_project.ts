import type { Context } from "../state/context.ts";
import { movedProject } from "../state/origin.ts";
import { Worktree } from "../state/worktree.ts";
import type { Project } from "../vcs/tree.ts";

/** If the project has been moved or renamed, this ties its trees, trash and spares to it again. */
export async function followMovedProject(context: Context, found: Project): Promise<void> {
  for (const stale of Worktree.all(context).filter(({ record }) => movedProject(record, found))) {
    if (stale.store.isReadOnly) continue;
    await stale.locked(async ({ store, record, place: formerPlace }) => {
      const project = movedProject(record, found);
      if (!project) return;
      const moved = new Worktree(context, store, { ...record, project });
      const { location, place } = moved;
      const { reconnect } = await moved.vcs.trees();
      if (location) {
        await reconnect?.(moved.at(location), location === place ? formerPlace : location);
      }
      moved.update({});
    });
  }
}
