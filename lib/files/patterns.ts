import ignore from "ignore";
import { anchored } from "./globs.ts";
import { ancestorsOf, isAtOrBelow } from "./paths.ts";

const matcherOf = (patterns: string[]) =>
  ignore({ ignorecase: true }).add(patterns.map((pattern) => pattern.replace("//", "/")));

/** One pattern as steps from the top of the checkout. "**" stands for any number of folders. */
type Route = ("**" | "top" | ((name: string) => boolean))[];

/** A pattern of the folder's own list, for a list further up. The "//" marks where it had its top. */
export function patternFrom(folder: string, line: string): string {
  const [, sign, pattern = ""] = /^(!?)(.*)$/s.exec(line)!;
  return `${sign}${literalPattern(folder)}//${anchored(pattern.trimEnd())}`;
}

/** The patterns of a `.worktreeinclude`: gitignore syntax, ignoring letter case. */
export class Patterns {
  readonly lines: string[];
  readonly #matcher: ReturnType<typeof matcherOf>;
  readonly #routes: Route[];
  /** From the first "!" pattern on, the last first. */
  readonly #overrides: { isNegative: boolean; matcher: ReturnType<typeof matcherOf> }[];

  constructor(lines: string[]) {
    this.lines = lines.filter((line) => line.trim() && !line.startsWith("#"));
    this.#matcher = matcherOf(this.lines.map((line) => line.normalize("NFC")));
    this.#routes = this.lines.filter((line) => !line.startsWith("!")).map(routeOf);
    const first = this.lines.findIndex((line) => line.startsWith("!"));
    this.#overrides = this.lines.slice(first < 0 ? Infinity : first).reverse().map((line) => (
      {
        isNegative: line.startsWith("!"),
        matcher: matcherOf([line.replace(/^!/, "").normalize("NFC")]),
      }
    ));
  }

  matches(path: string, isFolder = false): boolean {
    return this.lines.length > 0 &&
      this.#matcher.ignores(path.normalize("NFC") + (isFolder ? "/" : ""));
  }

  /** Whether a "!" pattern takes the path out of a folder that matches, which git would not allow. */
  excludes(path: string, isFolder = false): boolean {
    if (this.#overrides.length === 0) return false;
    const top = ancestorsOf(path).find((folder) => this.matches(folder, true));
    const name = path.normalize("NFC") + (isFolder ? "/" : "");
    return top !== undefined &&
      this.#overrides.find(({ matcher }) =>
          matcher.ignores(name) && !matcher.ignores(`${top.normalize("NFC")}/`)
        )?.isNegative === true;
  }

  /** Whether a file matches, and a search would get to it through the ignored folder `top`. */
  reaches(path: string, top: string): boolean {
    return this.matches(path) && !this.excludes(path) &&
      ancestorsOf(path).every((folder) =>
        !isAtOrBelow(top, folder) || this.matches(folder, true) || this.pointsInto(folder)
      );
  }

  /** Whether a pattern spells out a way into this folder, not just a name to find anywhere. */
  pointsInto(folder: string): boolean {
    const names = folder.normalize("NFC").split("/");
    return this.#routes.some((route) => leadsBelow(route, names, false));
  }

  /** Whether anything below the folder could match, other than by the folder itself. */
  mayMatchBelow(folder: string): boolean {
    const names = folder.normalize("NFC").split("/");
    return this.#routes.some((route) => leadsBelow(route, names, true));
  }

  /** Those of a checkout's top-level names that a match can be at or below. */
  reachable(names: string[]): string[] {
    return names.filter((name) =>
      this.#routes.some(([first]) => typeof first === "string" || first?.(name.normalize("NFC")))
    );
  }
}

function routeOf(line: string): Route {
  const pattern = line.normalize("NFC").replace(/(?<!\\) +$/, "").replace(/\/$/, "");
  const anchored = pattern.includes("/") ? pattern : `**/${pattern}`;
  return anchored.replace(/^\/+/, "").split("/").map((segment): Route[number] => {
    if (segment === "**") return segment;
    if (segment === "") return "top";
    const matcher = matcherOf([`/${segment}`]);
    return (name: string) => matcher.ignores(name);
  });
}

function leadsBelow(route: Route, names: string[], named: boolean): boolean {
  const [step, ...rest] = route;
  if (step === undefined) return false;
  if (step === "top") return leadsBelow(rest, names, false);
  if (names.length === 0) return named;
  if (step !== "**") return step(names[0]!) && leadsBelow(rest, names.slice(1), true);
  return leadsBelow(rest, names, named) || leadsBelow(route, names.slice(1), named);
}

/** The pattern that matches just this path. */
export const literalPattern = (path: string): string =>
  `/${path.replace(/[\\*?[\] ]/g, "\\$&").replace(/[\r\n]/g, "?")}`;
