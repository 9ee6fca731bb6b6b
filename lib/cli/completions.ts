import { type Command, COMMAND_LIST, flagsOf } from "./table.ts";

const NAMES = "wthook list --names";
const commandWords = COMMAND_LIST.map(([name]) => name).concat("--help", "--version");

/** The fixed words that may follow a command. */
const wordsOf = (
  command: Command,
) => [...command.choices ?? [], ...flagsOf(command).map(([flag]) => `--${flag}`)];

const flagChoices = new Map(
  COMMAND_LIST.flatMap(([, command]) => flagsOf(command))
    .filter(([, { value }]) => value).map(([flag, { choices = [] }]) => [`--${flag}`, choices]),
);

/** A `case` that bash and zsh both read. It sets `offer`. */
function shellCase(position: string, command: string, previous: string): string {
  const arms = [
    `1:*) offer="${commandWords.join(" ")}" ;;`,
    ...[...flagChoices].map(([flag, choices]) => `*:${flag}) offer="${choices.join(" ")}" ;;`),
    ...COMMAND_LIST.filter(([, { more }]) => more === "[FILE...]").map(([name, command]) =>
      `[3-9]:${name}:[!-]*) offer="${wordsOf(command).join(" ")}" files=1 ;;`
    ),
    ...COMMAND_LIST.map(([name, command]) => {
      const worktrees = command.takesWorktree ? ` $(${NAMES} 2>/dev/null)` : "";
      return `*:${name}:*) offer="${wordsOf(command).join(" ")}${worktrees}" ;;`;
    }),
  ];
  return `  local offer= files=\n  case "${position}:${command}:${previous}" in\n${
    arms.map((arm) => `    ${arm}\n`).join("")
  }  esac`;
}

const bash = () =>
  `_wthook() {
${shellCase("$COMP_CWORD", "${COMP_WORDS[1]}", "${COMP_WORDS[COMP_CWORD-1]}")}
  COMPREPLY=($(compgen -W "$offer" -- "\${COMP_WORDS[COMP_CWORD]}"))
  if [ "$files" ] && [[ \${COMP_WORDS[COMP_CWORD]} != -* ]]; then COMPREPLY=(); compopt -o default 2>/dev/null; fi
}
complete -F _wthook wthook`;

const zsh = () =>
  `#compdef wthook
_wthook() {
${shellCase("$((CURRENT-1))", "${words[2]}", "${words[CURRENT-1]}")}
  compadd -- \${=offer}
  [ -z "$files" ] || _files
}
if [ "$funcstack[1]" = _wthook ]; then _wthook; else compdef _wthook wthook; fi`;

function fish(): string {
  const lines = COMMAND_LIST.flatMap(([name, command]) => {
    const afterCommand = `-n "__fish_seen_subcommand_from ${name}"`;
    return [
      `-n __fish_use_subcommand -a ${name} -d "${command.summary}"`,
      ...command.choices ? [`${afterCommand} -a "${command.choices.join(" ")}"`] : [],
      ...command.takesWorktree ? [`${afterCommand} -a "(${NAMES} 2>/dev/null)"`] : [],
      ...command.more === "[FILE...]"
        ? [`-n "__fish_seen_subcommand_from ${name}; and test (count (commandline -opc)) -gt 2" -F`]
        : [],
      ...flagsOf(command).map(([flag, { value, choices = [], help }]) =>
        `${afterCommand} -l ${flag} -d "${help}"${value ? ` -x -a "${choices.join(" ")}"` : ""}`
      ),
    ];
  });
  return ["-f", ...lines].map((line) => `complete -c wthook ${line}`).join("\n");
}

function powershell(): string {
  const list = (words: string[]) => `@(${words.map((word) => `'${word}'`).join(", ")})`;
  const arms = [
    `'1:*' { ${list(commandWords)}; break }`,
    ...[...flagChoices].map(([flag, choices]) => `'*:${flag}' { ${list(choices)}; break }`),
    ...COMMAND_LIST.map(([name, command]) =>
      `'*:${name}:*' { ${list(wordsOf(command))}${
        command.takesWorktree ? ` + @(${NAMES} 2>$null)` : ""
      }; break }`
    ),
  ];
  return `Register-ArgumentCompleter -Native -CommandName wthook, wthook.exe -ScriptBlock {
  param($word, $ast, $cursor)
  $before = @($ast.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { "$_" })
  $offer = switch -Wildcard ("$($before.Count):$($before[1]):$($before[-1])") {
${arms.map((arm) => `    ${arm}`).join("\n")}
  }
  $offer | Where-Object { $_.StartsWith($word) }
}`;
}

export function completionScript(shell: string): string {
  return { bash, zsh, fish, powershell }[shell]!();
}
