import { Failure } from "../errors.ts";
import { required, run } from "../process.ts";
import type { System } from "../system.ts";
import type { Backend, Project, Repository, VcsName, Workshop } from "./backend.ts";
import { git } from "./git/backend.ts";
import { hg } from "./hg/backend.ts";
import { svn } from "./svn/backend.ts";
import { SYSTEMS } from "./systems.ts";

export const BACKENDS: Record<VcsName, Backend> = { git, svn, hg };

export function openRepository(project: Project, workshop: Workshop): Repository {
  programOf(project.vcs, workshop.system);
  return BACKENDS[project.vcs].open(project, workshop);
}

function programOf(vcs: VcsName, system: System): string {
  const program = system.programs[vcs];
  if (program) return program;
  throw new Failure(
    `this is a ${SYSTEMS[vcs].title} project, but the ${vcs} program was not found`,
    `${SYSTEMS[vcs].installHint}, or give its path under "programs" in wthook.json`,
  );
}

export async function installedVersion(vcs: VcsName, system: System, cwd: string) {
  const outcome = await run(system, [programOf(vcs, system), "--version"], { cwd });
  const [text = "0.0"] = /\d+\.\d+(\.\d+)?/.exec(required(`${vcs} --version`, outcome)) ?? [];
  const [major = 0, minor = 0] = text.split(".").map(Number);
  const [leastMajor, leastMinor] = SYSTEMS[vcs].minimumVersion;
  return { text, supported: major > leastMajor || (major === leastMajor && minor >= leastMinor) };
}
