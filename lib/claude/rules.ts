// A session that starts in a worktree reads the CLAUDE.md files above it, and not those above the
// project. So wthook keeps one in the folder that holds the project's worktrees.
import { ensureDirSync } from "@std/fs/ensure-dir";
import { dirname, resolve } from "@std/path";
import { asFailure } from "../errors.ts";
import { deleteTree } from "../files/delete.ts";
import { readEditedFile } from "../files/edited.ts";
import { at } from "../files/paths.ts";
import { exists, realPath, unlessAbsent, upwards } from "../files/read.ts";
import { walk } from "../files/walk.ts";
import { replaceFile } from "../files/write.ts";
import { isWithin } from "../platform.ts";
import { together } from "../process.ts";
import { expandHome } from "../project/locations.ts";
import { type Context, exclusive } from "../state/context.ts";
import { isAutomaticName } from "../state/names.ts";
import { Worktree } from "../state/worktree.ts";

const DEEPEST_IMPORT = 5;
const MOST_BRIEFED = 8;

/** With `briefs`, no hook will tell the agent where it is, so this file does. */
export async function writeRulesAbove(
  { context, place, record: { project } }: Worktree,
  briefs: boolean,
) {
  const folder = dirname(place);
  const file = at(folder, ".claude/CLAUDE.md");
  const rules = [...upwards(dirname(project.checkout))].reverse()
    .filter((holder) => !isWithin(holder, folder))
    .flatMap((holder) => rulesIn(holder, context));
  if (rules.length === 0 && !briefs && !exists(file)) return;
  await exclusive(context, `rules ${folder}`, async () => {
    // Subagents never read this file.
    const latest = Worktree.all(context, project)
      .filter((one): one is Worktree<"active"> =>
        briefs && one.is("active") && !isAutomaticName(one.record.name)
      )
      .filter(({ record }) => record.sessions.length > 0)
      .sort((a, b) => b.record.usedAt - a.record.usedAt).slice(0, MOST_BRIEFED);
    const briefings = (await together(latest.map(async (one) => {
      const said = await (await import("./briefing.ts")).briefingFor(one);
      // An "@" would make an import of what follows.
      return said.length > 0
        ? `# Only if you work in ${one.place}\n\n${said.join("\n").replace(/(?<=\s)@/g, "\\@")}\n`
        : [];
    }))).flat();
    const text = [...rules, ...briefings].join("\n");
    if (!text) return void deleteTree(dirname(file));
    ensureDirSync(dirname(file));
    replaceFile(file, text);
  });
}

function rulesIn(holder: string, { system, machine }: Context): string[] {
  const files = ["CLAUDE.md", ".claude/CLAUDE.md"];
  walk(holder, ".claude/rules", ({ path }) => !path.endsWith(".md") || !files.push(path), () => {});
  const seen = new Set<string>();
  function withImports(file: string, depth: number): string[] {
    if (seen.has(realPath(file)) || !unlessAbsent(() => Deno.statSync(file))?.isFile) return [];
    seen.add(realPath(file));
    const imported: string[] = [];
    // Code is matched first, as an "@" in it is no import.
    const text = readEditedFile(file)!.replace(
      /^(```|~~~)[^]*?^\1|`[^`\n]*`|(?<=^|\s)@((?:\\ |\S)+)/gm,
      (all, _, name) => {
        if (name === undefined) return all;
        const path = resolve(
          dirname(file),
          expandHome(name.replace(/#.*/, "").replaceAll("\\ ", " "), machine.locations.home),
        );
        if (!exists(path)) return all;
        // Claude Code asks the user before it imports from further away.
        if (!isWithin(holder, realPath(path))) return `@${path.replaceAll(" ", "\\ ")}`;
        imported.push(path);
        return path;
      },
    );
    const inner = depth < DEEPEST_IMPORT
      ? imported.flatMap((path) => withImports(path, depth + 1))
      : [];
    // Front matter scopes a rule only at the top of its own file.
    const scoped = text.replace(
      /^---\r?\n([^]*?)^---\r?\n/my,
      (_, matter) =>
        /^paths:/m.test(matter)
          ? `This rule holds only for these paths, from ${holder}:\n\n${matter}\n`
          : "",
    );
    return [`# From ${file}\n\n${scoped.trimEnd()}\n`, ...inner];
  }
  return [...files, "CLAUDE.local.md"].flatMap((path) => {
    try {
      return withImports(at(holder, path), 0);
    } catch (error) {
      system.note(`the rules in ${at(holder, path)} were left out: ${asFailure(error).message}`);
      return [];
    }
  });
}
