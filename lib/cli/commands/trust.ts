import { commandsIn } from "../../project/effective.ts";
import { readProjectLayer } from "../../project/read_layer.ts";
import { approve } from "../../setup/trust.ts";
import type { Handler } from "../invocation.ts";
import { aligned } from "../layout.ts";
import { printLines } from "../output.ts";
import { requiredOrigin } from "../subject.ts";

export const run: Handler = async (invocation, context) => {
  const { project } = requiredOrigin(invocation);
  const layer = readProjectLayer(project.checkout, context.machine.locations);
  const rows = commandsIn(layer.values)
    .map(({ key, pattern, command, outputs }) => [
      `  ${key}${pattern ? ` for ${pattern}` : ""}`,
      command + (outputs ? `  (makes ${outputs.join(", ")})` : ""),
    ]);
  if (rows.length === 0) return printLines([`${layer.file} has no commands to approve`]);
  await approve(context, project, layer);
  printLines([`approved the commands in ${layer.file}, until they change:`, ...aligned(rows)]);
};
