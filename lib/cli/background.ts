import { workInBackground } from "../worktree/background.ts";
import type { Handler } from "./invocation.ts";

export const run: Handler = (_, context) => workInBackground(context);
