// A package manager that finds no manifest walks up. From a tree inside the checkout it would reach
// the user's own, and replace their packages.
import { dirname } from "@std/path";
import { at } from "../files/paths.ts";
import { exists } from "../files/read.ts";
import { isWithin } from "../platform_paths.ts";
import { Worktree } from "../state/worktree.ts";

const NOTICE = "The worktrees here must not use the one in the checkout around them.";

/** For each manifest: what stands in for it, and what else makes its tool stop at a folder. */
const STAND_INS: Record<string, { text: string; marker?: string }> = {
  "package.json": {
    text: JSON.stringify({ private: true, description: NOTICE }),
    marker: "node_modules",
  },
  // pnpm would install the workspace in place of the tree, so this one has to be an error.
  "pnpm-workspace.yaml": { text: `packages: ${NOTICE}` },
  "deno.json": { text: "{}" },
  "composer.json": { text: JSON.stringify({ description: NOTICE }) },
  "pyproject.toml": { text: `# ${NOTICE}` },
  "Pipfile": { text: `# ${NOTICE}` },
  "Gemfile": { text: `# ${NOTICE}` },
};

/** Puts a stand-in between the tree and each manifest that only the checkout has. */
export function fenceIn({ place, record: { project: { checkout } } }: Worktree): void {
  if (!isWithin(checkout, place)) return;
  for (const [name, { text, marker = name }] of Object.entries(STAND_INS)) {
    const standIn = at(dirname(place), name);
    const isInReach = exists(at(checkout, name)) || exists(at(checkout, marker));
    if (isInReach && !exists(at(place, name)) && !exists(standIn)) {
      Deno.writeTextFileSync(standIn, `${text}\n`);
    }
  }
}
