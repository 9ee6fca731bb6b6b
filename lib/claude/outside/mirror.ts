// A session that starts in a tree reads the folders above the tree, and not those above the project.
// So the folder that holds a project's trees gets copies of what lies above the project.
import { ensureDirSync } from "@std/fs/ensure-dir";
import { basename, dirname, relative } from "@std/path";
import * as z from "zod/mini";
import { copyTree, Selection } from "../../files/copy.ts";
import { deleteTree } from "../../files/delete.ts";
import { anchored, globsBelow, namesOfPath } from "../../files/globs.ts";
import { at } from "../../files/paths.ts";
import { exists, infoOf, upwards } from "../../files/read.ts";
import { readableChildrenOf, walk } from "../../files/walk.ts";
import { replaceFile } from "../../files/write.ts";
import { isWithin } from "../../platform_paths.ts";
import { together } from "../../process.ts";
import { type Context, exclusive } from "../../state/context.ts";
import { isAutomaticName } from "../../state/names.ts";
import { Worktree } from "../../state/worktree.ts";
import { hasKnownCheckout } from "../../vcs/systems.ts";
import type { Project } from "../../vcs/tree.ts";
import { readSettings } from "../settings.ts";
import { type Instruction, instructionFilesIn, instructionsAbove } from "./instructions.ts";

/** Texts by their paths from that folder. */
type Mirror = Map<string, string>;

const MOST_BRIEFED = 8;
const EXTENSIONS = [".claude/skills", ".claude/agents", ".claude/commands"];

/** With `briefs`, no hook will tell the agent where it is, so a rule does. */
export async function mirrorAbove(
  worktree: Worktree,
  excludes: string[],
  briefs: boolean,
): Promise<void> {
  const { context, place, record: { project } } = worktree;
  const folder = dirname(place);
  const holders = [...upwards(dirname(project.checkout))].filter((holder) =>
    !isWithin(holder, folder)
  );
  await exclusive(context, `mirror ${folder}`, async () => {
    const mirror = await laidOut(await instructionsAbove(worktree, excludes), project.checkout);
    const servers = serversIn(holders);
    if (servers) mirror.set(".mcp.json", servers);
    const briefings = briefs && await briefingsOf(context, project);
    if (briefings) mirror.set(".claude/rules/worktrees.md", briefings);
    write(folder, mirror);
    await copyExtensions(worktree, holders);
  });
}

/** Each keeps its own name. If a nearer one has taken that, it becomes a rule. */
async function laidOut(instructions: Instruction[], checkout: string): Promise<Mirror> {
  const mirror: Mirror = new Map();
  for (const [index, { holder, path, text }] of instructions.entries()) {
    const asRule = `.claude/rules/further/${index}-${basename(path, ".md")}.md`;
    const isRule = holder && path.startsWith(".claude/rules/");
    const content = isRule ? await rescoped(text, namesOfPath(relative(holder, checkout))) : text;
    if (content) mirror.set(holder && !mirror.has(path) ? path : asRule, `${content}\n`);
  }
  return mirror;
}

const FrontMatter = z.object({ paths: z.union([z.string(), z.array(z.string())]) });

/** A rule's `paths` lead from its own folder to the checkout. Undefined if none of them does. */
async function rescoped(rule: string, toCheckout: string[]): Promise<string | undefined> {
  const [header, matter = ""] = /^---\r?\n([^]*?)^---/my.exec(rule) ?? [];
  if (!header || !/^paths:/m.test(matter)) return rule;
  // Claude Code also takes a bare glob, which to YAML is an alias.
  const quoted = matter.replace(
    /^(paths: +| *- +)([*{].*?)\s*$/gm,
    (_, key, glob) => key + JSON.stringify(glob),
  );
  const { paths } = z.parse(FrontMatter, (await import("@std/yaml/parse")).parse(quoted));
  const globs = [paths].flat().flatMap((list) => list.split(/,(?![^{]*\})/))
    .flatMap((glob) => globsBelow(anchored(glob.trim()), toCheckout));
  if (globs.length === 0) return undefined;
  return `---\npaths: ${JSON.stringify(globs.map((glob) => `*/${glob}`))}\n---${
    rule.slice(header.length)
  }`;
}

const McpFile = z.object({ mcpServers: z.optional(z.record(z.string(), z.unknown())) });

/** Of two servers with one name, the nearer counts. */
function serversIn(holders: string[]): string | undefined {
  const lists = holders.toReversed()
    .flatMap((holder) => readSettings(at(holder, ".mcp.json"), McpFile, {}).mcpServers ?? []);
  return lists.length > 0 ? JSON.stringify({ mcpServers: Object.assign({}, ...lists) }) : undefined;
}

async function briefingsOf(context: Context, project: Project): Promise<string> {
  // Subagents never read these files.
  const latest = Worktree.all(context, project).filter((one) => one.is("active"))
    .filter(({ record }) => record.sessions.length > 0 && !isAutomaticName(record.name))
    .sort((a, b) => b.record.usedAt - a.record.usedAt).slice(0, MOST_BRIEFED);
  const sections = await together(latest.map(async (one) => {
    const said = await (await import("../briefing.ts")).briefingFor(one);
    // An "@" would make an import of what follows.
    const text = said.join("\n").replace(/(?<=\s)@/g, "\\@");
    return text && `# Only if you work in ${one.place}\n\n${text}\n\n`;
  }));
  return sections.join("");
}

/** File by file, as another session may be reading them. */
function write(folder: string, mirror: Mirror): void {
  for (const path of [...instructionFilesIn(folder), ".mcp.json"]) {
    if (!mirror.has(path) && infoOf(at(folder, path))?.isFile) deleteTree(at(folder, path));
  }
  for (const [path, text] of mirror) {
    ensureDirSync(dirname(at(folder, path)));
    replaceFile(at(folder, path), text);
  }
}

/** Claude Code looks for skills, agents and commands up to the home folder, or the top of a git checkout. */
async function copyExtensions(
  { context, place, record }: Worktree,
  holders: string[],
): Promise<void> {
  const { system, machine: { locations } } = context;
  const to = dirname(place);
  for (const path of EXTENSIONS) deleteTree(at(to, path));
  if (hasKnownCheckout(record.project.checkout)) return;
  for (const from of holders.filter((holder) => !isWithin(holder, locations.home))) {
    const entries = EXTENSIONS.flatMap((path) => readableChildrenOf(from, path) ?? [])
      .filter(({ path }) => !exists(at(to, path)));
    const selection = new Selection();
    for (const entry of entries) {
      if (selection.offer(entry, true) && entry.kind === "folder") {
        walk(from, entry.path, (inner) => selection.offer(inner, true));
      }
    }
    if (entries.length > 0) await copyTree(system, { from, to, selection });
    if (hasKnownCheckout(from)) return;
  }
}
