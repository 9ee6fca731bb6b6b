export type Environment = Record<string, string>;

/** The system tools that wthook may run, by purpose. */
export type Tool = "shell" | "copy" | "processes" | "descendants" | "priority" | "space" | "search";

export interface RunningProcess {
  pid: number;
  directory?: string;
}

/** What the operating system may object to. */
export type Trouble = "no folder" | "full" | "read-only" | "held" | "denied";

/** All that differs between operating systems. Pure, so that every host can test all three. */
export interface Platform {
  os: "linux" | "darwin" | "windows";
  separator: string;
  /** Every path is below one of these. */
  tops: string[];
  /** Whether names that differ only in letter case or Unicode form can be one file. */
  foldsNames: boolean;
  hasModes: boolean;
  /** Whether a child can be given a session of its own, away from the terminal. */
  hasSessions: boolean;
  nullDevice: string;
  homeVariable: string;
  userVariable: string;
  /** svn cannot name a non-ASCII file in any other locale. */
  utf8Locale: Environment;
  executableSuffix: string;
  folderLinkType: "dir" | "junction";
  stopSignals: Deno.Signal[];
  errorNumbers: Record<Trouble, number[]>;
  tools: Partial<Record<Tool, string>>;
  toolFolders(env: Environment): string[];
  shellArguments(command: string): string[];
  processListing: { arguments: string[]; parse(output: string): RunningProcess[] };
  /** Asks for the free bytes on the disk of the current directory. */
  freeSpace: { tool: Tool; arguments: string[]; parse(output: string): number };
  managedFolder: string;
  /** No root may be, hold or lie inside one of these. */
  systemTrees: string[];
  /** No root may be or hold one of these. */
  sharedFolders: string[];
}

const POSIX = {
  separator: "/",
  tops: ["/"],
  hasModes: true,
  hasSessions: true,
  nullDevice: "/dev/null",
  homeVariable: "HOME",
  userVariable: "USER",
  executableSuffix: "",
  folderLinkType: "dir",
  stopSignals: ["SIGTERM", "SIGINT", "SIGHUP"],
  toolFolders: () => ["/bin", "/usr/bin", "/usr/sbin"],
  shellArguments: (command) => ["-c", command],
  freeSpace: {
    tool: "space",
    arguments: ["-Pk", "."],
    parse: (output) => 1024 * Number(/(\d+) +\d+% /.exec(output)?.[1]),
  },
} satisfies Partial<Platform>;

const linux: Platform = {
  ...POSIX,
  os: "linux",
  foldsNames: false,
  utf8Locale: { LC_ALL: "C.UTF-8" },
  errorNumbers: {
    "no folder": [20],
    "full": [28, 122],
    "read-only": [30],
    "held": [],
    "denied": [13],
  },
  tools: {
    shell: "sh",
    copy: "cp",
    processes: "find",
    descendants: "ps",
    priority: "nice",
    space: "df",
    search: "find",
  },
  processListing: {
    // Deno keeps /proc closed to any program that lacks a permission.
    arguments: [
      ...["/proc", "-mindepth", "1", "-maxdepth", "2", "!", "-path", "/proc/[0-9]*", "-prune"],
      ...["-o", "-name", "cwd", "-printf", "%h %l\\0"],
    ],
    parse: (output) =>
      Array.from(
        output.matchAll(/\/proc\/(\d+) ([^\0]*)\0/g),
        ([, pid, directory]) => ({ pid: Number(pid), directory: directory || undefined }),
      ),
  },
  managedFolder: "/etc/claude-code",
  systemTrees: "/bin /boot /etc /lib /lib64 /proc /sbin /sys /usr /var/lib /var/log".split(" "),
  sharedFolders: "/dev/shm /home /media /mnt /opt /root /run /srv /tmp /var/tmp".split(" "),
};

const darwin: Platform = {
  ...POSIX,
  os: "darwin",
  foldsNames: true,
  utf8Locale: { LC_ALL: "en_US.UTF-8" },
  errorNumbers: {
    "no folder": [20],
    "full": [28, 69],
    "read-only": [30],
    "held": [],
    "denied": [13],
  },
  tools: {
    shell: "sh",
    processes: "lsof",
    descendants: "ps",
    priority: "nice",
    space: "df",
    search: "find",
  },
  processListing: {
    arguments: ["-w", "-n", "-d", "cwd", "-Fpn"],
    parse: (output) =>
      output.split(/^p/m).slice(1).map((block) => ({
        pid: parseInt(block),
        directory: /^n(.*)$/m.exec(block)?.[1],
      })),
  },
  managedFolder: "/Library/Application Support/ClaudeCode",
  // Real paths: /etc, /tmp and /var are links into /private.
  systemTrees: "/Applications /bin /dev /Library /private/etc /sbin /System /usr".split(" "),
  sharedFolders: "/opt /private/tmp /private/var/folders /Users /Volumes".split(" "),
};

const win32: Platform = {
  os: "windows",
  separator: "\\",
  tops: [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"].map((drive) => `${drive}:\\`),
  foldsNames: true,
  hasModes: false,
  hasSessions: false,
  nullDevice: "NUL",
  homeVariable: "USERPROFILE",
  userVariable: "USERNAME",
  utf8Locale: {},
  executableSuffix: ".exe",
  // Unlike a symlink, a junction needs no privilege.
  folderLinkType: "junction",
  stopSignals: ["SIGINT", "SIGBREAK"],
  errorNumbers: {
    "no folder": [267],
    "full": [39, 112, 1295],
    "read-only": [19],
    "held": [5, 32, 33],
    "denied": [5],
  },
  tools: { shell: "cmd", processes: "tasklist", descendants: "taskkill" },
  toolFolders: (env) => [`${env.SYSTEMROOT ?? "C:\\Windows"}\\System32`],
  shellArguments: (command) => ["/d", "/s", "/c", `"${command}"`],
  processListing: {
    // No directories here, but Windows itself refuses to rename a folder that a process is in.
    arguments: ["/fo", "csv", "/nh"],
    parse: (output) =>
      output.split(/\r?\n/).filter(Boolean).map((line) => ({ pid: Number(line.split('","')[1]) })),
  },
  freeSpace: {
    tool: "shell",
    // The last number of the listing, in any language.
    arguments: ["/d", "/c", "dir /a /-c"],
    parse: (output) => Number(/(\d+)\D*$/.exec(output)?.[1]),
  },
  managedFolder: "C:\\Program Files\\ClaudeCode",
  systemTrees: ["C:\\Windows", "C:\\Program Files", "C:\\Program Files (x86)"],
  sharedFolders: ["C:\\Users", "C:\\ProgramData"],
};

export const PLATFORMS = { linux, darwin, windows: win32 };

export const platform: Platform = Deno.build.os === "windows" || Deno.build.os === "darwin"
  ? PLATFORMS[Deno.build.os]
  : linux;

/** What an error of Deno's may mean. Its number counts, as its words are in the user's language. */
export function troubleOf(message: string, on: Platform = platform): Trouble[] {
  const number = Number(/\(os error (\d+)\)/.exec(message)?.[1]);
  return (Object.keys(on.errorNumbers) as Trouble[])
    .filter((trouble) => on.errorNumbers[trouble].includes(number));
}

/** Windows ignores the case of variable names, so one spelling has to be chosen. */
export function normalEnvironment(env: Environment, on: Platform = platform): Environment {
  if (on.os !== "windows") return env;
  return Object.fromEntries(
    Object.entries(env).filter(([name]) => !name.startsWith("="))
      .map(([name, value]) => [name.toUpperCase(), value]),
  );
}

/** How to start a command at low priority so that it outlives its parent. */
export function backgroundCall(
  command: string[],
  tools: Partial<Record<Tool, string>>,
  on: Platform = platform,
): { argv: string[]; env: Environment; detached: boolean } {
  if (on.os !== "windows") {
    const nice = tools.priority ? [tools.priority, "-n", "10"] : [];
    return { argv: [...nice, ...command], env: {}, detached: true };
  }
  // A detached process has no console, so each program it ran would open a window. `start /b`
  // shares the hook's console instead. The path travels in a variable, out of cmd's parser.
  const words = command.map((_, index) => `"%WTHOOK_ARG${index}%"`).join(" ");
  return {
    argv: [
      tools.shell ?? "cmd",
      ...on.shellArguments(`start "" /b /belownormal ${words}`),
    ],
    env: Object.fromEntries(command.map((word, index) => [`WTHOOK_ARG${index}`, word])),
    detached: false,
  };
}
