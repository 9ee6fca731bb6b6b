import { Failure } from "../../errors.ts";
import { ancestorsOf, at } from "../../files/paths.ts";
import { isFolder } from "../../files/read.ts";
import { childrenOf } from "../../files/walk.ts";
import type { BackendContext } from "../backend.ts";
import { workingNamesIn } from "../metadata.ts";
import {
  emptyStatus,
  otherWorkIn,
  type Status,
  type StatusReader,
  type Unversioned,
} from "../status.ts";
import type { Project } from "../tree.ts";
import { eachOf, jointBase, type Member, Members } from "./members.ts";

const PATH_LISTS = [
  "untracked",
  "ignored",
  "edited",
  "scheduled",
  "renamedAway",
  "restaged",
  "unresolved",
  "locks",
  "parts",
  "separateParts",
] as const;

/** What the member itself said, for a status of the whole. */
export const statusOfMember = (whole: Status, { path }: Member): Status =>
  (whole.details as Map<string, Status>).get(path)!;

export function open(project: Project, context: BackendContext): StatusReader {
  const members = new Members(project, context);
  const holders = new Set(members.all.flatMap(({ path }) => ancestorsOf(path)));
  return {
    async statusOf(tree) {
      const gone = members.checkouts.find(({ path }) => !isFolder(at(tree.path, path)));
      if (gone) {
        throw new Failure(
          `the checkout ${gone.path} is gone from ${tree.path}`,
          "move it back, or copy your files out",
        );
      }
      const found = await eachOf(
        members.all,
        async ({ vcs, treeIn }) => (await vcs.status()).statusOf(treeIn(tree)),
      );
      const whole = emptyStatus();
      for (const [member, status] of found) {
        for (const list of PATH_LISTS) {
          whole[list] = whole[list].concat(members.outside(member, status[list]));
        }
        whole.parts.push(member.path);
        whole.other.push(...otherWorkIn(member.path || "the top", status));
        whole.commits += status.commits;
        whole.commitsNeedTree ||= status.commitsNeedTree;
        whole.allOnDisk &&= status.allOnDisk;
      }
      for (const list of ["untracked", "ignored"] as const) {
        whole[list] = whole[list].flatMap((path) => apartFromMembers(tree.path, path));
      }
      whole.details = new Map(found.map(([{ path }, status]) => [path, status]));
      return whole;
    },
    baseOf: async (tree) =>
      await jointBase(
        await eachOf(members.checkouts, async ({ vcs, treeIn }) => {
          const inner = treeIn(tree);
          return await (await vcs.status()).baseOf({ ...inner, base: inner.base! });
        }),
      ),
    commitsOf: async (tree) =>
      (await eachOf(
        members.checkouts,
        async ({ vcs, treeIn }) => (await vcs.status()).commitsOf?.(treeIn(tree)),
      ))
        .flatMap(([{ path }, commits = []]) => commits.map((line) => `${path || "."}: ${line}`)),
    async unversioned(names, tree) {
      const root = tree?.path ?? project.checkout;
      const asked = members.all.filter(({ path }) => !path || names.includes(path.split("/")[0]!));
      const found = await eachOf(asked, async ({ path, vcs, isLoose, treeIn }) => {
        const atTop = names.filter((name) => !isLoose || members.ownerOf(name).isLoose);
        const own = path ? workingNamesIn(at(root, path)) : atTop;
        return await (await vcs.status()).unversioned(own, tree && treeIn(tree));
      });
      const joined = (list: keyof Unversioned) =>
        found.flatMap(([member, own]) => members.outside(member, own[list])).flatMap((path) =>
          apartFromMembers(root, path)
        );
      return { untracked: joined("untracked"), ignored: joined("ignored") };
    },
  };

  /** A folder that holds a member does not stand for all that is in it. */
  function apartFromMembers(root: string, path: string): string[] {
    if (!holders.has(path)) return [path];
    return childrenOf(root, path).filter((entry) =>
      members.ownerOf(entry.path) === members.ownerOf(path)
    )
      .flatMap((entry) => apartFromMembers(root, entry.path));
  }
}
