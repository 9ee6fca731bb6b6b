import { isAbsolute } from "@std/path";
import { at } from "../../files/paths.ts";
import { Patterns } from "../../files/patterns.ts";
import { textOf } from "../../files/read.ts";
import { type Environment, platform } from "../../platform.ts";
import { type Dialect, GITIGNORE, matcherFor, type Rules } from "../ignore_files.ts";
import { configNames, valueIn, variable } from "./workspace.ts";

/** The ignore files of a plain copy. P4IGNORE may name others, also in the workspace's own file. */
export function dialectsOf(checkout: string, env: Environment): Dialect[] {
  const configured = configNames(env).map((name) =>
    valueIn(textOf(at(checkout, name)), "P4IGNORE")
  );
  const listed = (configured.find(Boolean) ?? variable(env, "P4IGNORE") ?? "").split(";")
    .map((name) =>
      name.replace(/^\$home/, () => env[platform.homeVariable] ?? "").replace(
        /^\$configdir/,
        () => checkout,
      )
    );
  return [GITIGNORE, {
    names: [".p4ignore", "p4ignore.txt", ...listed.filter((name) => !isAbsolute(name))],
    personal: listed.filter(isAbsolute).map((file) => textOf(file) ?? "").join("\n"),
    parse: parseP4Ignore,
  }];
}

/** Unlike in git, only a leading "/" ties a rule to its folder, and "!" reaches into ignored folders. */
function parseP4Ignore(text: string): Rules {
  const runs: { isNegative: boolean; patterns: string[] }[] = [];
  for (
    const line of text.split(/[\r\n]+/).map((line) => line.trim()).filter((line) =>
      /^[^#]/.test(line)
    )
  ) {
    const isNegative = line.startsWith("!");
    const rule = line.replace(/^!|^\\(?=#)/, "").replaceAll("\\", "/").replace(/[[?]/g, "\\$&")
      // "**" spans folders in the middle of a name too.
      .replace(/(?<=^|\/)\*\*(?=[^/])/g, "**/*");
    if (runs.at(-1)?.isNegative !== isNegative) runs.push({ isNegative, patterns: [] });
    runs.at(-1)!.patterns.push(/^(\/|\*\*\/)/.test(rule) ? rule : `**/${rule}`);
  }
  const latestFirst = runs.reverse().map(({ isNegative, patterns }) => (
    { isNegative, matcher: matcherFor(patterns), reach: new Patterns(patterns) }
  ));
  return (path, isFolder) => {
    for (const { isNegative, matcher, reach } of latestFirst) {
      if (matcher.ignores(isFolder ? `${path}/` : path)) return !isNegative;
      if (isNegative && isFolder && reach.mayMatchBelow(path)) return false;
    }
  };
}
