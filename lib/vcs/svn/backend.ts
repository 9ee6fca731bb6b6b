import { at } from "../../files/paths.ts";
import { modifiedAt } from "../../files/read.ts";
import type { Backend } from "../backend.ts";
import { plainCheckouts } from "../ownership.ts";

export const svn: Backend = {
  ...plainCheckouts("svn", ".svn", "wc.db"),
  title: "Subversion",
  program: {
    minimumVersion: [1, 10],
    installHint:
      'install Subversion (in TortoiseSVN\'s installer, tick "command line client tools")',
  },
  unchanging: /[\\/]\.svn[\\/]pristine$/,
  knownToClient: false,
  includesUntracked: true,
  publishing: () =>
    "Subversion has no local commits: `svn commit` publishes to the shared server at once, in the " +
    "user's name. Leave your work uncommitted unless the user asks for a commit.",
  lastActivity: ({ path }) => modifiedAt(at(path, ".svn/wc.db")),
  unlockFilesCommand: (
    files,
  ) => ["svn", "unlock", ...files.map((file) => file.replace(/@.*/s, "$&@"))],
  trees: () => import("./trees.ts"),
  status: () => import("./status.ts"),
  delivery: () => import("./delivery.ts"),
};
