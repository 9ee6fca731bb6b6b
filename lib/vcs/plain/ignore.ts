import { isAbsolute } from "@std/path";
import { at, child, pathInside } from "../../files/paths.ts";
import { Patterns } from "../../files/patterns.ts";
import { textOf, upwards } from "../../files/read.ts";
import { type Environment, platform } from "../../platform.ts";
import { type Dialect, GITIGNORE, matcherFor, type Rules } from "../ignore_files.ts";
import { configNames, isWorkspace, valueIn, variable } from "./workspace.ts";

/** The ignore files of a plain copy. P4IGNORE may name others, also in the workspace's own file. */
export function dialectsOf(checkout: string, env: Environment): Dialect[] {
  const configured = configNames(env).map((name) =>
    valueIn(textOf(at(checkout, name)), "P4IGNORE")
  );
  const listed = (configured.find(Boolean) ?? variable(env, "P4IGNORE") ?? "").split(
    platform.os === "windows" ? ";" : /[;:]/,
  )
    .map((name) =>
      name.replace(/^\$home/, () => env[platform.homeVariable] ?? "").replace(
        /^\$configdir/,
        () => checkout,
      )
    );
  const names = [
    ".p4ignore",
    "p4ignore.txt",
    ...listed.filter((name) => name && !isAbsolute(name)),
  ];
  return [GITIGNORE, {
    names,
    personal: listed.filter(isAbsolute).map((file) => textOf(file) ?? "").join("\n"),
    above: isWorkspace(checkout, env) ? rulesAbove(checkout, names) : [],
    parse: parseP4Ignore,
  }];
}

/** p4 reads ignore files up to the top of the disk. */
function rulesAbove(checkout: string, names: string[]): Rules[] {
  return [...upwards(checkout)].slice(1).flatMap((folder): Rules[] => {
    const text = [...new Set(names)].flatMap((name) => textOf(at(folder, name)) ?? []).join("\n");
    if (!text) return [];
    const rules = parseP4Ignore(text);
    const wayDown = pathInside(folder, checkout)!;
    return [(path, isFolder) => rules(child(wayDown, path), isFolder)];
  });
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
