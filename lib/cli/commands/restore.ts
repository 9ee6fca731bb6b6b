import { restore } from "../../lifecycle/removal/restore.ts";
import type { Handler } from "../invocation.ts";
import { logged } from "../logged.ts";
import { print } from "../output.ts";
import { namedWorktree } from "../subject.ts";

export const run: Handler = (invocation, outer) =>
  logged(outer, { event: "restore", name: invocation.args[0] }, async (context) => {
    const path = await restore(context, namedWorktree(invocation, context, ["trashed"]));
    print(path);
    return path;
  });
