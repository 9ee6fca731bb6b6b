import manifest from "../../deno.json" with { type: "json" };
import { asList } from "../text.ts";
import { VCS_TITLES } from "../vcs/systems.ts";
import { aligned } from "./layout.ts";
import { type Command, COMMAND_LIST, flagsOf } from "./table.ts";

export const versionLine = (): string =>
  `wthook ${manifest.version} (Deno ${Deno.version.deno}, ${Deno.build.target})`;

const indented = (rows: string[][]) => aligned(rows).map((line) => `  ${line}`);

export function overview(): string {
  return [
    `wthook makes Claude Code's worktrees for ${asList([...VCS_TITLES, "plain folders"], "and")}.`,
    "",
    "Usage: wthook COMMAND [OPTIONS]",
    "",
    ...indented(
      COMMAND_LIST.map(([name, { argument = "", summary }]) => [`${name} ${argument}`, summary]),
    ),
    "",
    "`wthook COMMAND --help` shows a command's options; `wthook --version` the version.",
  ].join("\n");
}

export function commandHelp(name: string, command: Command): string {
  const { summary, argument, choices, example } = command;
  const options = flagsOf(command)
    .map((
      [flag, { value = "", choices, help }],
    ) => [`--${flag} ${choices?.join("|") ?? value}`, help]);
  return [
    `${summary}.`,
    "",
    [
      "Usage: wthook",
      name,
      command.isArgumentOptional ? `[${argument}]` : choices?.join("|") ?? argument ?? [],
      command.more ?? [],
      command.more?.startsWith("--") ? [] : "[OPTIONS]",
    ].flat().join(" "),
    "",
    ...indented(options),
    "",
    "Example:",
    `  ${example}`,
  ].join("\n");
}
