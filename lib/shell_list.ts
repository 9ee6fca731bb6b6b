// How a session's shell finds the variables of the trees. The launcher uses this too, so it loads nothing else.

export const shellListOf = (root: string): string => `${root}/.wthook/environment.sh`;

export const shellQuoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** Has every Bash command of a session read the lists of these roots. */
export function connectShell(environmentFile: string, roots: string[]): void {
  const lists = roots.map((root) => shellQuoted(shellListOf(root)));
  const text = lists.map((list) => `\nif [ -r ${list} ]; then . ${list}; fi\n`).join("");
  Deno.writeTextFileSync(environmentFile, text, { append: true });
}
