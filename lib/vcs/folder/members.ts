import { Failure } from "../../errors.ts";
import { isAtOrBelow } from "../../files/paths.ts";
import { together } from "../../process.ts";
import { digest } from "../../text.ts";
import type { BackendContext, Vcs } from "../backend.ts";
import { plain } from "../plain/backend.ts";
import type { Base, Project, Tree } from "../tree.ts";
import { fromMember, memberProject, memberTree, outside, stateAt } from "./layout.ts";

export interface Member {
  path: string;
  vcs: Vcs;
  /** It stands for the files at a top that is no checkout. */
  isLoose: boolean;
  treeIn(tree: Tree): Tree;
}

/** The members of a project, outermost first. There is always one for the top. */
export class Members {
  readonly all: Member[];

  constructor(project: Project, context: BackendContext) {
    const members = project.members!;
    this.all = members.map(({ path }, index) => {
      const vcs = context.open(memberProject(project, index));
      return { path, vcs, isLoose: false, treeIn: (tree) => memberTree(tree, index) };
    });
    if (members[0]!.path === "") return;
    // Its files are a plain copy.
    const loose = { vcs: plain.name, path: project.path, checkout: project.checkout };
    const treeIn = (tree: Tree) => ({
      ...tree,
      ...stateAt(tree, ""),
      project: loose,
      outputs: [...tree.outputs, ...members.map(({ path }) => path)],
    });
    this.all.unshift({ path: "", vcs: context.open(loose), isLoose: true, treeIn });
  }

  get checkouts(): Member[] {
    return this.all.filter(({ isLoose }) => !isLoose);
  }

  ownerOf(path: string): Member {
    return this.all.findLast((member) => isAtOrBelow(member.path, path))!;
  }

  /** Those of a member's own paths that lie in no other member, from the top. */
  outside(member: Member, paths: Iterable<string> = []): string[] {
    return [...paths].map((path) => outside(member.path, path)).filter((path) =>
      this.ownerOf(path) === member
    );
  }

  /** Asks each member about those of the paths that it has. */
  about<T>(
    paths: string[],
    ask: (member: Member, paths: string[]) => Promise<T>,
  ): Promise<[Member, T][]> {
    const groups = Map.groupBy(paths, (path) => this.ownerOf(path));
    return eachOf(
      [...groups.keys()],
      (member) => ask(member, groups.get(member)!.map((path) => fromMember(member.path, path))),
    );
  }
}

/** Asks the members side by side. An error says whose it is. */
export function eachOf<T>(
  members: Member[],
  ask: (member: Member) => Promise<T>,
): Promise<[Member, T][]> {
  return together(
    members.map((member) =>
      ask(member).then((answer): [Member, T] => [member, answer], (error) => {
        if (!member.path || !(error instanceof Failure)) throw error;
        throw new Failure(`${member.path}: ${error.message}`, error.hint, error.detail);
      })
    ),
  );
}

/** One base that stands for those of all members. */
export async function jointBase(all: [Member, Base][]): Promise<Base> {
  const bases = all.filter(([{ isLoose }]) => !isLoose);
  const labels = [...new Set(bases.map(([, { label }]) => label))];
  const revision = await digest(bases.map(([, { revision }]) => revision).join());
  const members = bases.map(([{ path }, base]): [string, Base] => [path, base]);
  return { label: labels.join(","), revision, source: bases[0]![1].source, members };
}
