import { workInBackground } from "../../gc/background.ts";
import type { Handler } from "../invocation.ts";

export const run: Handler = ({ startedAt }, context) => workInBackground(context, startedAt);
