import { at } from "../../files/paths.ts";
import { exists } from "../../files/read.ts";
import type { BackendContext } from "../backend.ts";
import { type Delivery, emptySchedule, type Schedule } from "../delivery.ts";
import type { Project } from "../tree.ts";
import { jointBranches, jointChanges, jointMap, jointSnapshot } from "./joint.ts";
import { below, fromMember, outside } from "./layout.ts";
import { eachOf, type Member, Members } from "./members.ts";
import { statusOfMember } from "./status.ts";

export function open(project: Project, context: BackendContext): Delivery {
  const members = new Members(project, context);
  const opened = new Map<Member, Delivery>();
  async function deliveryOf(member: Member): Promise<Delivery> {
    return opened.set(member, await member.vcs.delivery()).get(member)!;
  }
  const about = <T>(
    paths: string[],
    ask: (delivery: Delivery, paths: string[], member: Member) => T | Promise<T>,
  ) =>
    members.about(
      paths,
      async (member, inner) => await ask(await deliveryOf(member), inner, member),
    );
  const inAll = <T>(ask: (delivery: Delivery, member: Member) => T | Promise<T>) =>
    eachOf(members.all, async (member) => await ask(await deliveryOf(member), member));
  const jointList = (found: [Member, Iterable<string> | undefined][]) =>
    found.flatMap(([member, paths]) => members.outside(member, paths));

  /** One member at a time, so that nothing is still writing when one of them fails. */
  async function oneAtATime(
    schedule: Schedule,
    act: (delivery: Delivery, own: Schedule, member: Member) => unknown,
  ) {
    for (const member of members.all) {
      const own = partOf(
        schedule,
        (path) => members.ownerOf(path) === member ? fromMember(member.path, path) : undefined,
      );
      if (Object.values(own).some(({ length }) => length > 0)) {
        await act(await deliveryOf(member), own, member);
      }
    }
  }

  return {
    changes: async (tree, status, except) =>
      await jointChanges(
        context,
        await inAll((delivery, member) =>
          delivery.changes(
            member.treeIn(tree),
            statusOfMember(status, member),
            new Set(below(member.path, [...except])),
          )
        ),
      ),
    pending: async () => await jointChanges(context, await inAll((delivery) => delivery.pending())),
    properties: async (paths, tree) =>
      jointMap(
        await about(paths, (delivery, inner, member) =>
          delivery.properties?.(inner, tree && member.treeIn(tree))),
      ),
    cannotSchedule: async (paths) =>
      new Set(jointList(await about(paths, (delivery, inner) => delivery.cannotSchedule?.(inner)))),
    async repositoryIds(folder) {
      const ids = await inAll((delivery, { path }) =>
        exists(at(folder, path)) ? delivery.repositoryIds(at(folder, path)) : []
      );
      return [JSON.stringify(ids.map(([{ path }, [first]]) => [path, first]))];
    },
    async status(paths) {
      const found = await about(paths, (delivery, inner) => delivery.status(inner));
      const list = (key: "versioned" | "pending" | "unresolved" | "restaged") =>
        jointList(found.map(([member, status]) => [member, status[key]]));
      return {
        versioned: new Set(list("versioned")),
        pending: new Set(list("pending")),
        unresolved: list("unresolved"),
        restaged: list("restaged"),
        branches: jointBranches(found),
        obstacle: found.map(([, { obstacle }]) => obstacle).find(Boolean),
      };
    },
    committed: async (paths) =>
      await jointSnapshot(
        context,
        await about(paths, async (delivery, inner) =>
          [await delivery.committed(inner), inner] as const),
      ),

    mergeRules: async (paths) =>
      jointMap(
        await about(paths, (delivery, inner) => delivery.mergeRules(inner.filter(Boolean))),
      ),
    position: async () =>
      (await inAll((delivery) => delivery.position())).map(([, position]) => position).join(),
    beforeWriting: (schedule) =>
      oneAtATime(schedule, (delivery, own) => delivery.beforeWriting?.(own)),
    afterWriting: (schedule, source) =>
      oneAtATime(
        schedule,
        (delivery, own, { path }) => delivery.afterWriting(own, source && at(source, path)),
      ),
    undo: (schedule) => oneAtATime(schedule, (delivery, own) => delivery.undo(own)),
    recordConflicts: async (files) =>
      void await about(
        files.map(({ path }) => path),
        (delivery, inner, member) =>
          delivery.recordConflicts?.(inner.map((path) => ({
            ...files.find((file) => file.path === outside(member.path, path))!,
            path,
          }))),
      ),
    forgetConflicts: async (paths) =>
      void await about(paths, (delivery, inner) => delivery.forgetConflicts?.(inner)),
    // By then `status` has opened each member that is concerned.
    leavesWritable(path) {
      const member = members.ownerOf(path);
      return !member.isLoose &&
        !!opened.get(member)?.leavesWritable?.(fromMember(member.path, path));
    },
    nextSteps: (files, added) =>
      [...Map.groupBy(files, (path) => members.ownerOf(path))].flatMap(([member, own]) =>
        opened.get(member)?.nextSteps?.(below(member.path, own), below(member.path, added)) ?? []
      ),
  };
}

/** The part of a schedule whose paths `inner` knows. A move between members is a deletion and an addition. */
function partOf(schedule: Schedule, inner: (path: string) => string | undefined): Schedule {
  const own = (paths: string[]) => paths.flatMap((path) => inner(path) ?? []);
  const part = {
    ...emptySchedule(),
    added: own(schedule.added),
    restored: own(schedule.restored),
    removed: own(schedule.removed),
  };
  for (const rename of schedule.renames) {
    const from = inner(rename.from);
    const to = inner(rename.to);
    if (from !== undefined && to !== undefined) part.renames.push({ from, to });
    else if (from !== undefined) part.removed.push(from);
    else if (to !== undefined) part.added.push(to);
  }
  part.copies = schedule.copies.flatMap((copy) =>
    own([copy.to]).map((to) => ({ ...copy, to, from: copy.from && inner(copy.from) }))
  );
  part.properties = schedule.properties.flatMap((entry) =>
    own([entry.path]).map((path) => ({ ...entry, path }))
  );
  return part;
}
