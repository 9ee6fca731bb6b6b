import { assertEquals } from "@std/assert";
import { DELIMITER } from "@std/path";
import { DIST } from "../../scripts/compile.ts";
import { attempt, sh } from "../../scripts/shell.ts";
import { linux, succeeded, test, writeFiles } from "../support/harness.ts";

/** For each shell, the command that prints what it offers at the end of `line`. */
const SHELLS = {
  bash: (
    file,
    line,
  ) => [
    "bash",
    "-c",
    `. ${file}; COMP_WORDS=(${line}''); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _wthook; echo "\${COMPREPLY[@]}"`,
  ],
  // Outside a terminal zsh has no compadd, so a function filters in its place.
  zsh: (file, line) => [
    "zsh",
    "-fc",
    `autoload compinit; compinit -uD; . ${file}; words=(${line}''); CURRENT=$#words; _files() { : }; compadd() { shift; print -r -- \${(M)@:#$words[-1]*} }; $_comps[wthook]`,
  ],
  fish: (
    file,
    line,
  ) => ["fish", "--no-config", "-c", `source ${file}; complete -C '${line}' | cut -f1`],
  powershell: (
    file,
    line,
  ) => [
    "pwsh",
    "-NoProfile",
    "-Command",
    `. ${file}; (TabExpansion2 '${line}' ${line.length}).CompletionMatches.CompletionText`,
  ],
};

const hasPowerShell = (await attempt(["pwsh", "-Version"])).code === 0;

for (const [shell, completing] of Object.entries(SHELLS)) {
  const name = `${shell} completes commands, flags, choices and worktree names`;
  if (shell === "powershell" && !hasPowerShell) {
    Deno.test.ignore(name, () => {});
    continue;
  }
  (shell === "powershell" ? test : linux).git(name, async (world, project) => {
    await world.create(project, "fix/login");
    writeFiles(world.folder, {
      "completions.ps1": succeeded(await world.wthook(["completions", shell])),
    });
    const options = world.options({
      cwd: project.path,
      env: { PATH: DIST + DELIMITER + world.env.PATH },
    });
    const cases = {
      "wthook re": "remove restore",
      "wthook apply --m": "--markers",
      "wthook install --scope pr": "project",
      "wthook diff fi": "fix/login",
      "wthook update fi": "fix/login",
      "wthook remove fix/login --pu": "--purge",
      "wthook apply fix/login --u": "--undo",
    };
    for (const [line, offered] of Object.entries(cases)) {
      assertEquals(
        (await sh(completing(world.path("completions.ps1"), line), options)).split(/\s+/).sort()
          .join(" "),
        offered,
        line,
      );
    }
  });
}
