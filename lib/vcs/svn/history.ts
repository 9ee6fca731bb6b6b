import { ensureDirSync } from "@std/fs/ensure-dir";
import { at, isAtOrBelow, parentOf } from "../../files/paths.ts";
import { rename } from "../../files/patience.ts";
import { exists } from "../../files/read.ts";
import { once, required } from "../../process.ts";
import { type History, MOST_COMMITS, MOST_VERSIONS, type Snapshot } from "../delivery.ts";
import { elements, pathInRepository, rootOf, Svn } from "./client.ts";
import { ordinary, propertiesIn } from "./properties.ts";
import { serverOf } from "./server.ts";

/** Asks the server, unless the working copy shows that a path has had no commit since. */
export function historySince(svn: Svn, base: string, paths: string[]): History {
  const since = Number(base.slice(1));
  const local = once(async () => {
    const infos = await svn.info(["", ...paths.filter((path) => exists(at(svn.folder, path)))]);
    return new Map(infos.map((info) => [info.path, info]));
  });
  const log = once(async () => {
    const { url } = (await local()).get("")!;
    if (!svn.system.mayUseServer || await serverOf(svn, url).trouble()) return undefined;
    const range = ["-r", `HEAD:${since}`, "--limit", String(MOST_COMMITS)];
    const { code, stdout } = await svn.try(["log", "-qv", "--xml", ...range, `${url}@`]);
    if (code !== 0) return undefined;
    return elements(rootOf(stdout)).map((entry) => ({
      revision: Number(entry.attributes.revision),
      changes: elements(elements(entry, "paths")[0]),
    })).filter(({ revision }) => revision > since);
  });

  async function exported(url: string, path: string): Promise<Snapshot> {
    const folder = svn.context.scratch();
    const listed = await svn.try(["proplist", "-v", "--xml", url]);
    if (/[EW](145000|160013|170000|200009)/.test(listed.stderr)) return { folder };
    const properties = propertiesIn(elements(rootOf(required("svn proplist", listed)))[0]);
    ensureDirSync(at(folder, parentOf(path)));
    // The real name may be one that svn cannot be given.
    const draft = svn.at(svn.context.scratch());
    await draft.run(["export", "-q", "--depth", "empty", url, "exported"]);
    rename(at(draft.folder, "exported"), at(folder, path));
    return { folder, properties: ordinary(new Map([[path, properties]])) };
  }

  return async (path) => {
    const [top, own] = [(await local()).get("")!, (await local()).get(path)];
    if (own?.schedule === "normal" && own.changedIn <= since) return [];
    const inRepository = [pathInRepository(top), ...path ? [path] : []].join("/");
    const commits = (await log())?.filter(({ changes }) =>
      changes.some(({ text, attributes: { action } }) =>
        text === inRepository || (action !== "M" && isAtOrBelow(text, inRepository))
      )
    );
    if (!commits) return undefined;
    const url = top.repository + inRepository.split("/").map(encodeURIComponent).join("/");
    const snapshots: Snapshot[] = [];
    for (const { revision } of commits.slice(0, MOST_VERSIONS)) {
      snapshots.push(await exported(`${url}@${revision}`, path));
    }
    return snapshots;
  };
}
