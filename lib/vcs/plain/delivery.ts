import { at } from "../../files/paths.ts";
import { exists } from "../../files/read.ts";
import { versionReader } from "../../files/version.ts";
import { batches } from "../../process.ts";
import { asCommand } from "../../text.ts";
import type { BackendContext } from "../backend.ts";
import { type Delivery, noChanges } from "../delivery.ts";
import type { Project } from "../tree.ts";
import { rememberedBy } from "./remembered.ts";
import { isWorkspace } from "./workspace.ts";

/** There is nothing to schedule and no history, so all that is on disk counts as pending. */
export function open({ checkout }: Project, context: BackendContext): Delivery {
  const nothing = <T>(value: T) => () => Promise.resolve(value);
  return {
    // deno-lint-ignore require-await
    async changes(tree, { edited }, except) {
      const paths = edited.filter((path) => !except.has(path));
      const deleted = paths.filter((path) => !exists(at(tree.path, path)));
      const folder = rememberedBy(context, tree)?.files ?? context.scratch();
      return { ...noChanges(), paths, deleted, maybeRenamed: deleted, bases: [{ folder }] };
    },
    // A copy has the pending changes already.
    pending: nothing(noChanges()),
    repositoryIds: nothing([]),
    async status(paths) {
      const read = versionReader(paths);
      const versioned = new Set<string>();
      for (const path of paths) {
        if ((await read(checkout, path)).kind !== "absent") versioned.add(path);
      }
      return {
        versioned,
        pending: new Set(paths),
        unresolved: [],
        restaged: [],
        branches: new Map(),
      };
    },
    committed: () => Promise.resolve({ folder: context.scratch() }),

    mergeRules: nothing(new Map()),
    position: nothing(""),
    afterWriting: nothing(undefined),
    undo: nothing(undefined),
    leavesWritable: () => true,
    nextSteps(files, added) {
      if (!isWorkspace(checkout, context.system.env)) return [];
      const fresh = new Set(added);
      const escaped: string[] = [];
      const literal: string[] = [];
      for (const path of files) {
        const file = at(checkout, path);
        // p4 knows a file by its escaped name, but adds one only by its own, and with "-f".
        const known = file.replace(
          /[@#%*]/g,
          (letter) => `%${letter.charCodeAt(0).toString(16).toUpperCase()}`,
        );
        if (path.includes("...")) {
          context.system.note(`p4 cannot be given ${path}, as "..." is its wildcard`);
        } else if (fresh.has(path) && known !== file) literal.push(file);
        else escaped.push(known);
      }
      const commands = (flags: string[], paths: string[]) =>
        [...batches(paths)].map((batch) => asCommand(["p4", "reconcile", ...flags, ...batch]));
      return [...commands([], escaped), ...commands(["-f"], literal)];
    },
  };
}
