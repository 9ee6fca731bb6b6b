import * as z from "zod/mini";
import { at } from "../../files/paths.ts";
import { exists } from "../../files/read.ts";
import { platform } from "../../platform.ts";
import { withSlashes } from "../../platform_paths.ts";
import { once, required, type RunResult } from "../../process.ts";
import type { System } from "../../system.ts";
import { lines, nulSeparated } from "../../text.ts";
import type { BackendContext } from "../backend.ts";
import { runHg } from "./server.ts";

const Settings = z.array(z.object({ name: z.string(), value: z.unknown(), source: z.string() }));

const Paths = z.array(
  z.object({ name: z.string(), url: z.string(), pushurl: z.optional(z.string()) }),
);

export interface FileStatus {
  /** hg's letter: M, A, R, !, ? or I. */
  state: string;
  path: string;
  copiedFrom?: string;
}

/** hg, aimed at one repository, with the user's and the project's hooks off. */
export class Hg {
  readonly #config = once(() =>
    this.#run(["config", "-Tjson", "hooks", "ui"], ["ui.report_untrusted=true"])
  );

  constructor(readonly context: BackendContext, readonly folder: string) {}

  get system(): System {
    return this.context.system;
  }

  at(folder: string): Hg {
    return new Hg(this.context, folder);
  }

  /** An empty one in a scratch folder. */
  async newRepository(): Promise<Hg> {
    const folder = this.context.scratch();
    required(
      "hg init",
      await runHg(this.system, [
        "init",
        ...(await this.withoutHooks()).map((one) => `--config=${one}`),
        "--",
        folder,
      ]),
    );
    return this.at(folder);
  }

  async try(args: string[], config: string[] = [], timeoutMs?: number): Promise<RunResult> {
    return await this.#run(args, [...await this.withoutHooks(), ...config], timeoutMs);
  }

  async run(args: string[], config?: string[]): Promise<string> {
    return required(`hg ${args[0]}`, await this.try(args, config));
  }

  /** For the commands that exit with 1 when they have nothing to do. */
  async runIfAny(args: string[], config?: string[]): Promise<string> {
    const outcome = await this.try(args, config);
    return outcome.code === 1 ? outcome.stdout : required(`hg ${args[0]}`, outcome);
  }

  async log(revset: string, template = "{node}"): Promise<string[]> {
    return lines(
      await this.run(["log", "--hidden", `--rev=${revset}`, `--template=${template}\n`]),
    );
  }

  async files(...flags: string[]): Promise<string[]> {
    const output = await this.runIfAny(["files", "-0", "--hidden", ...flags]);
    return nulSeparated(output).map((path) => withoutStandIn(withSlashes(path)));
  }

  async unresolved(): Promise<string[]> {
    if (!exists(at(this.folder, ".hg/merge"))) return [];
    return lines(await this.run(["resolve", "--list"])).filter((line) => /^[UP] /.test(line)).map((
      line,
    ) => withSlashes(line.slice(2)));
  }

  /** The ignore files that the settings name, beyond the project's own. */
  async ignoreSettings() {
    return (await this.settings("ui")).filter(({ name }) => /^ui\.ignore(\.|$)/.test(name));
  }

  /** Settings under which only the project's `.hgignore` counts, and every file is looked at. */
  async fullSight(): Promise<string[]> {
    const ignores = await this.ignoreSettings();
    return ["fsmonitor.mode=off", ...ignores.map(({ name }) => `${name}=${platform.nullDevice}`)];
  }

  async status(...flags: string[]): Promise<FileStatus[]> {
    const config = await this.fullSight();
    const statuses: FileStatus[] = [];
    for (
      const line of nulSeparated(await this.run(["status", "-0", "--hidden", ...flags], config))
    ) {
      const path = withSlashes(line.slice(2));
      if (line.startsWith(" ")) statuses.at(-1)!.copiedFrom = path;
      else statuses.push({ state: line[0]!, path });
    }
    return statuses;
  }

  /** The upstream locations by their keys in `[paths]`. Local ones are absolute. */
  async paths(): Promise<[string, string][]> {
    return z.parse(Paths, JSON.parse(await this.run(["paths", "-Tjson"]))).flatMap((
      { name, url, pushurl },
    ) => pushurl ? [[name, url], [`${name}:pushurl`, pushurl]] : [[name, url]]);
  }

  async withoutHooks(): Promise<string[]> {
    // Hooks that an extension sets for itself have no file and line as their source.
    const hooks = (await this.settings("hooks")).filter(({ source }) => /:\d+$/.test(source));
    return hooks.map(({ name }) => `${name}=`);
  }

  async settings(section: string) {
    const outcome = await this.#config();
    const all = z.parse(
      Settings,
      JSON.parse(outcome.code === 1 ? "[]" : required("hg config", outcome)),
    );
    return all.filter(({ name }) => name.startsWith(`${section}.`));
  }

  /** hg's words, if it ignores the repository's own settings as another user's. */
  async distrust(): Promise<string | undefined> {
    const said = /^not trusting file .*\.hg[\\/]hgrc .*/m.exec((await this.#config()).stderr)?.[0];
    return said && `hg is ${said}`;
  }

  #run([command, ...args]: string[], config: string[], timeoutMs?: number): Promise<RunResult> {
    // A clone must keep its drafts, and never share a store with another.
    const settings = ["ui.interactive=false", "phases.publish=false", "share.pool=", ...config];
    const overrides = settings.flatMap((one) => ["--config", one]);
    const flags = ["--cwd", this.folder, "-R", ".", ...overrides];
    return runHg(this.system, [command!, ...flags, ...args], timeoutMs);
  }
}

/** The revset of those nodes, as far as the repository has them. */
export function anyOf(nodes: string[]): string {
  return `(${["none()", ...nodes.map((node) => `id(${node})`)].join("+")})`;
}

export const exactly = (paths: string[]): string[] => paths.map((path) => `path:${path}`);

/** The largefiles extension versions a small stand-in for each large file. */
export const standInOf = (path: string): string => `.hglf/${path}`;

export const withoutStandIn = (path: string): string => path.replace(/^\.hglf\//, "");
