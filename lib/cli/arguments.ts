import { parseArgs } from "@std/cli/parse-args";
import { isAbsolute } from "@std/path";
import { closestString } from "@std/text/closest-string";
import { usageFailure } from "../errors.ts";
import { type Command, COMMAND_LIST, type CommandName, flagsOf } from "./table.ts";

export interface CommandLine {
  /** "background" is how wthook starts itself for clean-up. */
  command: Exclude<CommandName, "completions"> | "background";
  args: string[];
  flags: Record<string, string | boolean | undefined>;
}

/** The command to run, or the text to print if that is all there is to do. */
export async function parseCommandLine([first, ...rest]: string[]): Promise<CommandLine | string> {
  const help = () => import("./help.ts");
  if (first === undefined) {
    throw usageFailure(
      "no command was given",
      "start with `wthook install`",
      (await help()).overview(),
    );
  }
  if (first === "--version" || first === "-V") return (await help()).versionLine();
  if (["--help", "-h", "help"].includes(first)) {
    return rest[0]
      ? (await help()).commandHelp(rest[0], commandNamed(rest[0]))
      : (await help()).overview();
  }
  if (first === "background") return { command: first, args: rest, flags: {} };

  const command = commandNamed(first);
  const { args, flags } = parseWords(first, command, rest);
  if (flags.help) return (await help()).commandHelp(first, command);
  const example = `for example: ${command.example}`;
  const wanted = command.argument ? 1 : 0;
  if (command.more === "-- COMMAND..." && (args.length < 2 || !rest.includes("--"))) {
    throw usageFailure(`${first} needs a NAME, "--" and a command`, example);
  }
  if (args.length < wanted && !command.isArgumentOptional) {
    throw usageFailure(`${first} needs a ${command.argument}`, example);
  }
  if (args.length > wanted && !command.more) {
    throw usageFailure(`unexpected argument "${args[wanted]}"`, example);
  }
  if (command.argument) checkChoice(command.argument, args[0]!, command.choices);
  for (const [name, { value, choices }] of flagsOf(command)) {
    const given = flags[name];
    if (!value || given === undefined) continue;
    if (!given) throw usageFailure(`--${name} needs a ${value}`, `write --${name}=${value}`);
    checkChoice(`--${name}`, String(given), choices);
  }
  if (first === "completions") return (await import("./completions.ts")).completionScript(args[0]!);
  return { command: first as CommandLine["command"], args, flags };
}

function commandNamed(name: string): Command {
  const found = COMMAND_LIST.find(([known]) => known === name);
  if (found) return found[1];
  const names = [...COMMAND_LIST.map(([known]) => known), "--help", "--version"];
  // Of two that are equally close, the first is taken.
  names.sort((a, b) => Number(b[0] === name[0]) - Number(a[0] === name[0]));
  const habits = { rm: "remove", delete: "remove", ls: "list", add: "create", prune: "gc" };
  const guess = new Map(Object.entries(habits)).get(name) ?? closestString(name, names);
  throw usageFailure(
    `unknown command "${name}"`,
    `did you mean \`wthook ${guess}\`? See \`wthook --help\``,
  );
}

function parseWords(name: string, command: Command, words: string[]) {
  const known = flagsOf(command);
  const { _: args, ...flags } = parseArgs(words, {
    alias: { h: "help" },
    boolean: known.filter(([, { value }]) => !value).map(([flag]) => flag),
    // "_" keeps a name such as 007 from becoming a number.
    string: ["_", ...known.filter(([, { value }]) => value).map(([flag]) => flag)],
    unknown(word, key) {
      if (key === undefined) return true;
      const guess = closestString(word.split("=")[0]!, known.map(([flag]) => `--${flag}`));
      const dashed = command.argument ? ' A name that begins with "-" goes after "--".' : "";
      throw usageFailure(`${name} has no option "${word}"`, `did you mean ${guess}?${dashed}`);
    },
  });
  return { args: args.map(String), flags: flags as CommandLine["flags"] };
}

function checkChoice(what: string, given: string, choices?: string[]): void {
  if (!choices || choices.includes(given)) return;
  throw usageFailure(
    `${what} cannot be "${given}"`,
    `did you mean ${closestString(given, choices)}? Allowed are ${choices.join(", ")}`,
  );
}

/** Whether a worktree is given by its path. A name never begins like one. */
export const isPathArgument = (argument: string): boolean =>
  isAbsolute(argument) || /^\.\.?($|[\\/])/.test(argument);
