import type { Handler } from "../invocation.ts";
import { print } from "../output.ts";
import { namedWorktree } from "../subject.ts";

export const run: Handler = (invocation, context) =>
  print(namedWorktree(invocation, context, ["active"], { byPrefix: true }).place);
