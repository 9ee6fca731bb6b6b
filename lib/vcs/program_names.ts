/** Each system's program, with those that are installed beside it. The launcher loads no backend. */
export const PROGRAM_NAMES: Record<string, string[]> = {
  git: [],
  svn: ["svnversion", "svnadmin"],
  hg: [],
  jj: [],
};
