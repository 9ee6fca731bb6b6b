// What is known of each system without running it. The launcher needs no more, so it starts sooner.
import { at } from "../files/paths.ts";
import { exists } from "../files/read.ts";
import { type Project, VCS_NAMES, type VcsName } from "./backend.ts";
import { gitProjectAt } from "./git/layout.ts";

export interface Traits {
  title: string;
  minimumVersion: [number, number];
  installHint: string;
  /** Claude Code knows git alone. Elsewhere it sees no work, and refuses a tree below git. */
  knownToClient: boolean;
  /** Whether a listed file is copied even when it is merely unversioned, not ignored. */
  includesUntracked: boolean;
  /** The project whose checkout has its top at `folder`. */
  projectAt(folder: string): Project | undefined;
}

const markedBy = (vcs: VcsName, file: string) => (folder: string) =>
  exists(at(folder, file)) ? { vcs, path: folder, checkout: folder } : undefined;

export const SYSTEMS: Record<VcsName, Traits> = {
  git: {
    title: "git",
    minimumVersion: [2, 36],
    installHint: "install git",
    knownToClient: true,
    includesUntracked: false,
    projectAt: gitProjectAt,
  },
  svn: {
    title: "Subversion",
    minimumVersion: [1, 14],
    installHint:
      'install Subversion (in TortoiseSVN\'s installer, tick "command line client tools")',
    knownToClient: false,
    includesUntracked: true,
    projectAt: markedBy("svn", ".svn/wc.db"),
  },
  hg: {
    title: "Mercurial",
    minimumVersion: [6, 1],
    installHint: "install Mercurial",
    knownToClient: false,
    includesUntracked: false,
    projectAt: markedBy("hg", ".hg/requires"),
  },
};

/** In a folder that is a checkout of several systems, git comes first, then svn. */
export function projectAt(folder: string): Project | undefined {
  return VCS_NAMES.map((vcs) => SYSTEMS[vcs].projectAt(folder)).find(Boolean);
}
