import { at, covers, nameOf } from "../../files/paths.ts";
import { fingerprint, infoOf } from "../../files/read.ts";
import { together } from "../../process.ts";
import type { BackendContext } from "../backend.ts";
import { unversionedBy, walkUnignored } from "../ignore_files.ts";
import { emptyStatus, type Status, type StatusReader } from "../status.ts";
import type { Project, Tree } from "../tree.ts";
import { dialectsOf } from "./ignore.ts";
import { looksOf, type PlainTree, privateTest, rememberedBy, staysBehind } from "./remembered.ts";

export function open(project: Project, context: BackendContext): StatusReader {
  const { env } = context.system;
  return {
    statusOf: (tree) => statusOfCopy(context, tree),
    baseOf: ({ base }) => Promise.resolve(base),
    // deno-lint-ignore require-await
    async unversioned(names, tree) {
      const dialects = dialectsOf(project.checkout, env);
      if (tree) {
        return unversionedBy(
          tree.path,
          { dialects, versioned: rememberedPaths(context, tree) },
          names,
          tree.outputs,
        );
      }
      const root = project.checkout;
      const isLeft = staysBehind(project.checkout, env);
      const isWanted = (path: string) =>
        names.includes(path.split("/")[0]!) && !isLeft({ path, name: nameOf(path), kind: "file" });
      const isPrivate = privateTest(project);
      const untracked: string[] = [];
      const ignored = walkUnignored(root, {
        dialects,
        visit({ path, kind }) {
          if (kind !== "folder" && isPrivate(path) && isWanted(path)) untracked.push(path);
          return kind === "folder" && isWanted(path);
        },
      });
      return { ignored: ignored.filter(isWanted), untracked };
    },
  };
}

const rememberedPaths = (context: BackendContext, tree: Tree) =>
  new Set(rememberedBy(context, tree)?.entries().map(({ path }) => path));

export async function statusOfCopy(context: BackendContext, tree: PlainTree): Promise<Status> {
  const set = rememberedBy(context, tree);
  const remembered = new Map(set?.entries().map((entry) => [entry.path, entry]));
  const status = emptyStatus();
  const outputs = new Set(tree.outputs);
  const seen = new Set<string>();
  const suspects: string[] = [];
  status.ignored = walkUnignored(tree.path, {
    dialects: dialectsOf(tree.project.checkout, context.system.env),
    versioned: remembered,
    visit({ path, kind }) {
      const was = remembered.get(path);
      if (kind === "folder" || outputs.has(path)) return !outputs.has(path);
      if (!was || was.kind === "folder") return !status.untracked.push(path);
      seen.add(path);
      const info = infoOf(at(tree.path, path));
      const isUntouched = info && kind === "file" && was.stamp!.startsWith(`${looksOf(info)};`) &&
        (info.ctime?.getTime() ?? 0) <= tree.state.copiedAt!;
      return !(isUntouched || suspects.push(path));
    },
  });
  for (const path of suspects) {
    const [now, was] = await together(
      [tree.path, set!.files].map((root) => fingerprint(at(root, path))),
    );
    if (now !== was) status.edited.push(path);
  }
  for (const { path, kind } of remembered.values()) {
    if (kind !== "folder" && !seen.has(path) && !covers(outputs, path)) status.edited.push(path);
  }
  return status;
}
