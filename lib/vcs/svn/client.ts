import { parseXml, XmlElement } from "@rgrove/parse-xml";
import { Failure } from "../../errors.ts";
import { ancestorsOf, at, covers, isMisread } from "../../files/paths.ts";
import { exists, modifiedAt } from "../../files/read.ts";
import { childrenOf } from "../../files/walk.ts";
import { type Environment, platform } from "../../platform.ts";
import { withSlashes } from "../../platform_paths.ts";
import { batches, required, run, type RunResult } from "../../process.ts";
import type { System } from "../../system.ts";
import { SECOND } from "../../text.ts";
import type { BackendContext } from "../backend.ts";
import { unattended } from "../programs.ts";
import { garbledAmong } from "./code_page.ts";

export interface Item {
  path: string;
  /** svn's word for the content: "normal", "modified", "unversioned", "external" and so on. */
  item: string;
  propertiesChanged: boolean;
  conflicted: boolean;
  propertiesClash: boolean;
  /** Another svn is at work here, or was interrupted. */
  busy: boolean;
  holdsLock: boolean;
  inChangelist: boolean;
  isFileExternal: boolean;
  isSwitched: boolean;
  isCopy: boolean;
  movedFrom?: string;
}

export interface Info {
  path: string;
  isFolder: boolean;
  url: string;
  repository: string;
  revision: string;
  /** The revision of its last commit. */
  changedIn: number;
  copiedFrom?: { url: string; revision: string };
  schedule: string;
  depth: string;
  /** Names a file's pristine. */
  checksum?: string;
}

/** A path as an argument: "./" keeps it from being an option or URL, "@" from having a revision. */
export const target = (path: string): string => path ? `./${path}@` : ".";

export const databaseOf = (folder: string): string => at(folder, ".svn/wc.db");

/** `move` and `switch` take no revision on their last path, and would keep the "@". */
export function destination(path: string): string {
  if (platform.os !== "windows" || !/[ .]@[^@/]*$/.test(path)) return `./${path}`;
  throw new Failure(
    `svn on Windows would drop the letter before the "@" in ${path}`,
    "rename it, then retry",
  );
}

export const UPDATE = ["update", "-q", "--accept", "postpone"];

const NO_SLEEP: Environment = {
  SVN_I_LOVE_CORRUPTED_WORKING_COPIES_SO_DISABLE_SLEEP_FOR_TIMESTAMPS: "yes",
};

const pathOf = (printed = "") => printed === "." ? "" : withSlashes(printed);

/** svn, run at the top of one working copy. */
export class Svn {
  /** `isUnpublished` says that nobody but wthook knows of this copy yet. */
  constructor(
    readonly context: BackendContext,
    readonly folder: string,
    private readonly isUnpublished = false,
  ) {}

  at(folder: string, isUnpublished = false): Svn {
    return new Svn(this.context, folder, isUnpublished);
  }

  get system(): System {
    return this.context.system;
  }

  /** The user's locale, if svn spells file names in another encoding than UTF-8 there. */
  get #locale(): Environment | undefined {
    const { LC_ALL, LC_CTYPE, LANG } = this.system.env;
    const name = LC_ALL || LC_CTYPE || LANG || "C";
    if (platform.os !== "linux" || /^(C|POSIX)$|utf-?8/i.test(name)) return undefined;
    return { LC_ALL: "", LANG: "C", LC_MESSAGES: "C", LC_CTYPE: name };
  }

  /** Marks the names that wthook, which knows only UTF-8, would spell wrong. */
  #marked<T extends { path: string }>(item: T): T {
    return this.#locale
      ? { ...item, path: item.path.replace(/\P{ASCII}[^/]*/gu, "$&\ufffd") }
      : item;
  }

  /** Those of the paths that cannot be given to svn. */
  garbled(paths: string[]): Promise<Set<string>> {
    return garbledAmong(paths, (args) => this.#start([this.system.programs.svn!, ...args]));
  }

  /** For each path, itself if svn can be given it, else the nearest such folder above it. */
  async reach(paths: string[]): Promise<string[]> {
    const garbled = await this.garbled(paths);
    const lines = new Map(
      paths.filter((path) => garbled.has(path) || isMisread(path)).map((
        path,
      ) => [path, ancestorsOf(path)]),
    );
    const above = await this.garbled([...lines.values()].flat());
    const isSpellable = (folder: string) => !above.has(folder) && !isMisread(folder);
    return paths.map((path) =>
      lines.has(path) ? lines.get(path)!.findLast(isSpellable) ?? "" : path
    );
  }

  /** Lists the paths, and those that svn cannot be given from the folders above them. */
  async #listed<T extends { path: string }>(
    paths: string[],
    flags: string[],
    list: (paths: string[], flags: string[]) => Promise<T[]>,
  ): Promise<T[]> {
    const garbled = await this.garbled(paths);
    const found = await list(paths.filter((path) => !garbled.has(path)), flags);
    const around = await list([...new Set(await this.reach([...garbled]))], [
      ...flags,
      "--depth",
      "infinity",
    ]);
    return found.concat(around.filter(({ path }) => covers(garbled, path)));
  }

  async try(args: string[], timeoutMs?: number): Promise<RunResult> {
    const [garbled] = await this.garbled(args);
    if (garbled === undefined) {
      return await this.#start(
        [this.system.programs.svn!, "--non-interactive", ...args],
        timeoutMs,
      );
    }
    throw new Failure(
      `svn cannot be given ${garbled}, as this system's code page lacks one of its letters`,
      "rename it, or have Windows use UTF-8 as its system locale",
    );
  }

  async run(args: string[]): Promise<string> {
    return required(`svn ${args[0]}`, await this.try(args));
  }

  /** Runs the command on any number of paths, and not at all on none. */
  async runOn(args: string[], paths: string[]): Promise<string[]> {
    const outputs: string[] = [];
    for (const batch of batches(paths.map(target))) {
      outputs.push(await this.run([...args, ...batch]));
    }
    return outputs;
  }

  status(paths = [""], flags: string[] = []): Promise<Item[]> {
    return this.#listed(paths, flags, (paths, flags) => this.#status(paths, flags));
  }

  async #status(paths: string[], flags: string[]): Promise<Item[]> {
    const outputs = await this.runOn(["status", "--xml", "--no-ignore", ...flags], paths);
    const statuses = outputs.flatMap((output) => elements(rootOf(output))).flatMap((group) =>
      elements(group, "entry").map((entry) =>
        this.#marked(itemOf(entry, group.name === "changelist"))
      )
    );
    return statuses.flatMap((status) =>
      status.item === "external" ? this.#contentOf(status) : status
    );
  }

  /** svn reports just the first plain folder on the way to an external, and nothing in it. */
  #contentOf(status: Item): Item[] {
    if (exists(databaseOf(at(this.folder, status.path)))) return [status];
    const inner = childrenOf(this.folder, status.path).flatMap(({ path, kind }) =>
      kind === "folder"
        ? this.#contentOf({ ...status, path })
        : { ...status, path, item: "unversioned" }
    );
    return inner.some(({ item }) => item === "external")
      ? inner
      : [{ ...status, item: "unversioned" }];
  }

  /** Passes over the paths that are not versioned. */
  info(paths: string[], flags: string[] = []): Promise<Info[]> {
    return this.#listed(paths, flags, (paths, flags) => this.#info(paths, flags));
  }

  async #info(paths: string[], flags: string[]): Promise<Info[]> {
    const infos: Info[] = [];
    for (const batch of batches(paths.map(target))) {
      const outcome = await this.try(["info", "--xml", ...flags, ...batch]);
      const xml = /W155010/.test(outcome.stderr) ? outcome.stdout : required("svn info", outcome);
      // One entry at a time: the listing of a whole tree would take gigabytes as one document.
      for (const [entry] of xml.matchAll(/<entry\b.*?<\/entry>/gs)) {
        infos.push(this.#marked(infoOf(rootOf(entry))));
      }
    }
    return infos;
  }

  /** Such as "12" for a copy at one revision, or "4:12SP" if mixed, switched and sparse. */
  async summary(): Promise<string | undefined> {
    const { svnversion } = this.system.programs;
    const outcome = svnversion ? await this.#start([svnversion, "-n", "."]) : undefined;
    return outcome?.code === 0 ? outcome.stdout : undefined;
  }

  #start(argv: string[], timeoutMs?: number): Promise<RunResult> {
    // svn sleeps for up to a second, so that an edit right after it gets another time than it recorded.
    // With times finer than seconds, handing the copy out takes long enough.
    const mayHurry = this.isUnpublished && modifiedAt(this.folder) % SECOND !== 0;
    const env = {
      ...unattended(this.system.env),
      ...this.#locale ?? platform.utf8Locale,
      ...mayHurry ? NO_SLEEP : {},
    };
    return run(this.system, argv, { cwd: this.folder, env, timeoutMs });
  }
}

export const rootOf = (xml: string): XmlElement => parseXml(xml).root!;

export function elements(parent: XmlElement | undefined, name?: string): XmlElement[] {
  return (parent?.children ?? []).filter((node) => node instanceof XmlElement)
    .filter((element) => name === undefined || element.name === name);
}

export const pathIn = (element: XmlElement): string => pathOf(element.attributes.path);

function itemOf(entry: XmlElement, inChangelist: boolean): Item {
  const [status] = elements(entry, "wc-status");
  const { item = "", props, ...flags } = status!.attributes;
  return {
    path: pathIn(entry),
    item,
    propertiesChanged: props === "modified",
    conflicted: [item, props].includes("conflicted") || "tree-conflicted" in flags,
    propertiesClash: props === "conflicted",
    busy: "wc-locked" in flags || item === "incomplete",
    holdsLock: elements(status, "lock").length > 0,
    inChangelist,
    isFileExternal: "file-external" in flags,
    isSwitched: "switched" in flags,
    isCopy: "copied" in flags,
    movedFrom: flags["moved-from"] && pathOf(flags["moved-from"]),
  };
}

function infoOf(entry: XmlElement): Info {
  const [local] = elements(entry, "wc-info");
  const [url, revision] = ["url", "rev"].map((name) =>
    elements(local, `copy-from-${name}`)[0]?.text
  );
  return {
    path: pathIn(entry),
    isFolder: entry.attributes.kind === "dir",
    url: elements(entry, "url")[0]?.text ?? "",
    repository: elements(elements(entry, "repository")[0], "root")[0]?.text ?? "",
    revision: entry.attributes.revision ?? "",
    changedIn: Number(elements(entry, "commit")[0]?.attributes.revision),
    copiedFrom: url && revision ? { url, revision } : undefined,
    schedule: elements(local, "schedule")[0]?.text ?? "normal",
    depth: elements(local, "depth")[0]?.text ?? "infinity",
    checksum: elements(local, "checksum")[0]?.text,
  };
}

export const isUnversioned = ({ item }: Item): boolean => ["unversioned", "ignored"].includes(item);

/** Whether a versioned item differs from its base. */
export function isChanged(status: Item): boolean {
  return status.propertiesChanged || status.conflicted ||
    !["normal", "none", "external", "unversioned", "ignored"].includes(status.item);
}

export const pathInRepository = ({ url, repository }: Info): string =>
  decodeURIComponent(url.slice(repository.length));
