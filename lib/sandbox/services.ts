import { basename, dirname, join } from "@std/path";
import { at, parentOf } from "../files/paths.ts";
import { realPath, topOf, unlessAbsent } from "../files/read.ts";
import { onPath, programFor } from "../files/search_path.ts";
import { childrenOf } from "../files/walk.ts";
import { type Environment, platform } from "../platform.ts";
import { isSamePath, isWithin } from "../platform_paths.ts";
import { delay, feed, start } from "../process.ts";
import type { Launcher, Programs } from "../system.ts";
import { decode } from "../text.ts";
import { BACKENDS } from "../vcs/systems.ts";
import { processServices } from "./process_services.ts";

/** Deno lets no worker with a narrowed grant do these, so the launcher does, within that grant. */
export function servicesFor(writable: string[], programs: Programs, env: Environment): Launcher {
  /** Neither kind of link replaces anything, so only the folder needs checking. */
  function checked(path: string): string {
    const real = join(realPath(dirname(path)), basename(path));
    if (writable.some((root) => isWithin(root, real) && !isSamePath(root, real))) return real;
    throw new Error(`refusing to make a link outside the allowed roots: ${path}`);
  }

  return {
    // deno-lint-ignore require-await
    async symlink(links) {
      for (const { path, target, type } of links) Deno.symlinkSync(target, checked(path), { type });
    },

    async linkUnchanging(from, to, paths) {
      // A hard link gives write access to its file, so nothing else may be linked.
      if (!BACKENDS.some(({ unchanging }) => unchanging?.test(from))) {
        throw new Error(`refusing to hard-link ${from}`);
      }
      const store = checked(to);
      Deno.mkdirSync(store);
      let share = Deno.linkSync;
      const wanted = paths && new Set([...paths, ...paths.map(parentOf)]);
      for (const folder of childrenOf(from, "")) {
        if (folder.kind !== "folder" || wanted?.has(folder.path) === false) continue;
        Deno.mkdirSync(at(store, folder.path));
        for (const { path, kind } of childrenOf(from, folder.path)) {
          if (kind !== "file" || wanted?.has(path) === false) continue;
          try {
            unlessAbsent(() => share(at(from, path), at(store, path)));
          } catch {
            // The root is on another filesystem, or on one without hard links.
            share = Deno.copyFileSync;
            unlessAbsent(() => share(at(from, path), at(store, path)));
          }
        }
        // Leaves room to hear a signal.
        if (folder.name.endsWith("0")) await delay(0);
      }
    },

    async freeBytes(cwd) {
      const { tool, arguments: args, parse } = platform.freeSpace;
      if (!programs[tool]) return 0;
      const { stdout } = await start([programs[tool], ...args], { cwd, env }).output();
      return parse(decode(stdout)) || 0;
    },

    async exec(argv, cwd, env) {
      const isAsked = Deno.args[0] === "exec" &&
        Deno.args.slice(-argv.length).join("\0") === argv.join("\0");
      if (!isAsked) throw new Error("refusing to run what is not on the command line");
      const [name = "", ...args] = argv;
      const program = programFor(name, cwd, env)!;
      const child = start([program, ...args], { cwd, env, stdin: "inherit", output: "inherit" });
      // The terminal sends Ctrl-C to both by itself.
      for (
        const signal of platform.stopSignals.filter((name) =>
          name === "SIGTERM" || name === "SIGHUP"
        )
      ) {
        Deno.addSignalListener(signal, () => child.kill(signal));
      }
      return (await child.status).code;
    },

    async page(text) {
      const isCapable = platform.os === "windows" || (env.TERM ?? "dumb") !== "dumb";
      const pager = env.PAGER ?? (isCapable && onPath("less", env) && "less");
      if (!pager || !programs.shell) return false;
      // less then shows colour, and ends at once if the text fits on the screen.
      const options = { cwd: topOf(programs.shell), env: { LESS: "FRX", ...env } };
      const argv = [programs.shell, ...platform.shellArguments(pager)];
      const child = start(argv, { ...options, stdin: "piped", output: "inherit" });
      feed(child.stdin, text);
      return (await child.status).code !== NOT_FOUND;
    },

    ...processServices(programs, env),
  };
}

const NOT_FOUND = 127;
