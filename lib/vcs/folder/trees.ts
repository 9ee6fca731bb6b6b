import { ensureDirSync } from "@std/fs/ensure-dir";
import { Failure } from "../../errors.ts";
import { deleteIfEmpty, deleteTree } from "../../files/delete.ts";
import { at, child, isAtOrBelow, obstacleAbove, type PathTest } from "../../files/paths.ts";
import { exists, isFolder } from "../../files/read.ts";
import { moveTree } from "../../files/write.ts";
import { together } from "../../process.ts";
import type { BackendContext } from "../backend.ts";
import { hasMetadata } from "../metadata.ts";
import { MARKER } from "../ownership.ts";
import type { Project, Tree } from "../tree.ts";
import { type Moving, type Plan, requestNumberIn, type TreeRequest, type Trees } from "../trees.ts";
import { below } from "./layout.ts";
import { eachOf, jointBase, type Member, Members } from "./members.ts";
import { jointMove, type MemberMove, moveMembers } from "./update.ts";

/** A member that the cone does not touch keeps just its top files, as in a cone of a folder that it lacks. */
function coneOf(member: string, cone: string[]): string[] {
  if (cone.length === 0 || cone.some((wanted) => isAtOrBelow(wanted, member))) return [];
  const inside = below(member, cone);
  return inside.length > 0 ? inside : [MARKER];
}

export function open(project: Project, context: BackendContext): Trees {
  const members = new Members(project, context);
  const { checkouts } = members;
  const inEach = <T>(
    tree: Tree,
    act: (trees: Trees, inner: Tree, member: Member) => T | Promise<T>,
  ) =>
    eachOf(
      members.all,
      async (member) => await act(await member.vcs.trees(), member.treeIn(tree), member),
    );
  function requestFor({ path, isLoose }: Member, request: TreeRequest): TreeRequest {
    const comesLater: PathTest = (inner, isFolder) =>
      request.comesLater?.(child(path, inner), isFolder) ?? false;
    const own: TreeRequest = {
      ...request,
      caller: at(request.caller, path),
      sparsePaths: coneOf(path, request.sparsePaths),
      comesLater,
    };
    if (!isLoose) return own;
    return {
      ...own,
      revision: undefined,
      comesLater: (inner, isFolder) =>
        comesLater(inner, isFolder) || ((isFolder || !inner.includes("/")) && isCheckout(inner)),
    };
  }

  function isCheckout(path: string): boolean {
    if (checkouts.some((member) => member.path === path)) return true;
    if (!hasMetadata(at(project.checkout, path))) return false;
    const why = isFolder(at(project.checkout, path))
      ? 'it is a checkout: list it under "members"'
      : "it is a link to a checkout: move that here to make it a member";
    context.system.note(`${path} was not copied, as ${why}`);
    return true;
  }

  // Each is built beside the others, in a folder that is named after its id, as git needs. It stays
  // there for as long as the tree is a spare.
  const apart = (tree: Tree, inner: Tree) => ({
    ...inner,
    path: inner.id === tree.id ? tree.path : at(tree.extras, inner.id),
  });

  async function plan(request: TreeRequest): Promise<Plan> {
    if (requestNumberIn(request.name)) {
      throw new Failure(
        `${request.name} could be a request of any of this folder's checkouts`,
        "start Claude Code in the one that you mean",
      );
    }
    const plans = new Map(
      await eachOf(
        members.all,
        async (member) => (await member.vcs.trees()).plan(requestFor(member, request)),
      ),
    );
    const withPlans = <T>(
      tree: Tree,
      act: (plan: Plan, inner: Tree, member: Member) => T | Promise<T>,
    ) => inEach(tree, (_, inner, member) => act(plans.get(member)!, inner, member));
    const noteBases = (tree: Tree) =>
      withPlans(tree, ({ base }, inner) => inner.remember({ base }));

    async function assemble(tree: Tree): Promise<void> {
      for (const { path, treeIn } of checkouts.filter(({ path }) => path)) {
        if (obstacleAbove(tree.path, path) || !deleteIfEmpty(at(tree.path, path))) {
          throw new Failure(
            `${path} is a part of the checkout around it`,
            'take it out of "members"',
          );
        }
        moveTree(apart(tree, treeIn(tree)).path, at(tree.path, path));
      }
      await inEach(
        tree,
        (trees, inner) =>
          inner.outputs.length > 0 ? trees.ignore?.(inner, inner.outputs, []) : undefined,
      );
    }

    return {
      base: await jointBase([...plans].map(([member, { base }]) => [member, base])),
      isUntrusted: [...plans.values()].some(({ isUntrusted }) => isUntrusted),
      allowsSpares: [...plans.values()].every(({ allowsSpares }) => allowsSpares),

      async build(tree) {
        await noteBases(tree);
        ensureDirSync(tree.extras);

        await withPlans(tree, (plan, inner) => plan.build(apart(tree, inner)));
        if (!request.forSpare) await assemble(tree);
      },

      async stamp(tree) {
        const stamps = await withPlans(tree, (plan, inner) => plan.stamp(apart(tree, inner)));
        return JSON.stringify(stamps.map(([, stamp]) => stamp));
      },

      async adopt(tree, text) {
        await noteBases(tree);
        const stamps: string[] = JSON.parse(text);
        if (stamps.length !== members.all.length) return false;
        const fits = await withPlans(
          tree,
          (plan, inner, member) =>
            plan.adopt(apart(tree, inner), stamps[members.all.indexOf(member)]!),
        );
        if (!fits.every(([, isFit]) => isFit)) return false;
        await assemble(tree);
        return true;
      },

      finish: async (tree, from) =>
        await jointBase(
          await withPlans(tree, async (plan, inner, { path }) => {
            const base = await plan.finish?.(inner, at(from, path)) ?? plan.base;
            inner.remember({ base });
            return base;
          }),
        ),
    };
  }

  return {
    prestart: () =>
      checkouts.forEach(({ vcs }) => vcs.trees().then(({ prestart }) => prestart?.(), () => {})),
    plan,
    async isUntouched(spare, cone) {
      const answers = await inEach(
        spare,
        (trees, inner, { path }) => trees.isUntouched(apart(spare, inner), coneOf(path, cone)),
      );
      return answers.every(([, answer]) => answer);
    },
    async planUpdate(tree, request) {
      const updates = await inEach(
        tree,
        (trees, inner, member) => trees.planUpdate(inner, requestFor(member, request)),
      );
      return {
        base: await jointBase(updates.map(([member, { base }]) => [member, base])),
        isUntrusted: updates.some(([, { isUntrusted }]) => isUntrusted),
        move: jointMove(context, members, updates),
      };
    },
    moveBase: (tree, moving: Moving<MemberMove[]>) => moveMembers(members, tree, moving),
    afterUpdate: async (tree) =>
      void await inEach(tree, ({ afterUpdate }, inner) => afterUpdate?.(inner)),
    async serverTrouble() {
      const troubles = await eachOf(
        checkouts,
        async ({ vcs }) => (await vcs.trees()).serverTrouble?.(),
      );
      return troubles.filter(([, trouble]) => trouble).map(([{ path }, trouble]) =>
        `for ${path || "the top"}, ${trouble}`
      )[0];
    },
    alwaysIncluded: async () =>
      (await eachOf(checkouts, async ({ vcs }) => (await vcs.trees()).alwaysIncluded?.()))
        .flatMap(([member, paths]) => members.outside(member, paths)),
    ignore: async (tree, paths, secrets) =>
      (await members.about(
        paths,
        async (member, inner) =>
          await (await member.vcs.trees()).ignore?.(
            member.treeIn(tree),
            inner,
            below(member.path, secrets),
          ) || [],
      ))
        .flatMap(([member, exposed]) => members.outside(member, exposed)),
    async adaptIncluded(tree, files) {
      await members.about(
        files,
        async ({ vcs, treeIn }, inner) => (await vcs.trees()).adaptIncluded?.(treeIn(tree), inner),
      );
    },
    async overlookDeletion(tree, paths) {
      await members.about(
        paths,
        async ({ vcs, treeIn }, inner) =>
          (await vcs.trees()).overlookDeletion?.(treeIn(tree), inner),
      );
    },
    async watchHooks(tree) {
      const repairs = await inEach(
        tree,
        ({ watchHooks }, inner) => watchHooks?.({ ...inner, path: tree.path }),
      );
      return async () => (await together(repairs.map(([, repair]) => repair?.() ?? []))).flat();
    },
    settle: async (tree) => void await inEach(tree, ({ settle }, inner) => settle?.(inner)),
    beforeMove: async (tree, to) =>
      void await inEach(
        tree,
        ({ beforeMove }, inner, { path }) => beforeMove?.(inner, at(to, path)),
      ),
    afterMove: async (tree, from, into) =>
      void await inEach(tree, async ({ afterMove }, inner, { path }) => {
        if (obstacleAbove(tree.path, child(path, "any"))) return;
        // A member that was deleted by hand still has to let go of its branch, and has to stay deleted.
        const isGone = !exists(inner.path);
        ensureDirSync(inner.path);
        await afterMove?.(inner, at(from, path), into);
        if (isGone) deleteTree(inner.path);
      }),
    beforeDelete: async (tree, archive, hasVanished) =>
      (await inEach(
        tree,
        ({ beforeDelete }, inner, { path }) =>
          beforeDelete?.(inner, at(archive, path), hasVanished || !exists(inner.path)),
      ))
        .flatMap(([{ path }, refs]) => (refs ?? []).map((ref) => `${ref} of ${path || "the top"}`)),
    forget: async (tree) => void await inEach(tree, ({ forget }, inner) => forget?.(inner)),
  };
}
