import type { XmlElement } from "@rgrove/parse-xml";
import { join, relative, resolve } from "@std/path";
import { ancestorsOf, at } from "../../files/paths.ts";
import { exists } from "../../files/read.ts";
import { differingProperties, type Properties } from "../../files/version.ts";
import type { MergeRules } from "../../merge/lines.ts";
import { platform } from "../../platform.ts";
import { withSlashes } from "../../platform_paths.ts";
import { batches, required } from "../../process.ts";
import { asBytes, asByteString, encode } from "../../text.ts";
import type { Schedule } from "../delivery.ts";
import { databaseOf, elements, rootOf, Svn, target } from "./client.ts";

const MANY_PATHS = 500;

const HOLDING_NAMES = ["ignore", "global-ignores", "auto-props", "externals", "mergeinfo"].map((
  name,
) => `svn:${name}`);

/** The properties of those paths that are versioned. With "BASE", as they were committed. */
export async function propertiesOf(
  svn: Svn,
  paths: string[],
  revision?: "BASE",
): Promise<Map<string, Properties>> {
  const found = new Map<string, Properties>();
  const wanted = new Set(paths);
  // An external is a working copy of its own.
  const tops = ["", ...new Set(paths.flatMap(ancestorsOf))]
    .filter((folder) => exists(databaseOf(at(svn.folder, folder))));
  // One walk of the whole working copy costs less than naming many of its files.
  const isWhole = paths.length > MANY_PATHS || (await svn.garbled(paths)).size > 0;
  const flags = [...isWhole ? ["-R"] : [], ...revision ? ["-r", revision] : []];
  const named = isWhole ? tops : paths.filter((path) => revision || exists(at(svn.folder, path)));
  async function read(command: string[], from: string[]): Promise<void> {
    for (const batch of batches(from.map(target))) {
      // svn warns of an unversioned path, goes on, and then exits with 1.
      const outcome = await svn.try([...command, "--xml", ...flags, ...batch]);
      const xml = /E200009/.test(outcome.stderr)
        ? outcome.stdout
        : required(`svn ${command[0]}`, outcome);
      for (const [item] of xml.matchAll(/<target\b.*?<\/target>/gs)) {
        const element = rootOf(item);
        // For a revision, svn prints the whole path.
        const path = withSlashes(
          relative(svn.folder, resolve(svn.folder, element.attributes.path!)),
        );
        if (wanted.has(path)) found.set(path, { ...found.get(path), ...propertiesIn(element) });
      }
    }
  }
  await read(["proplist", "-v"], named);
  // `proplist` gives these in the code page, with look-alike letters. `propget` gives them as stored.
  for (const name of platform.os === "windows" ? HOLDING_NAMES : []) {
    const holders = [...found.keys()].filter((path) => name in found.get(path)!);
    if (holders.length > 0) await read(["propget", name], isWhole ? tops : holders);
  }
  return found;
}

function propertiesIn(target: XmlElement | undefined): Properties {
  return Object.fromEntries(
    elements(target, "property").map(({ attributes: { name = "", encoding }, text }) => {
      const value = encoding === "base64" ? atob(text) : asByteString(encode(text));
      // svn stores its own with LF, and prints them with the platform's line ending.
      return [name, name.startsWith("svn:") ? value.replaceAll("\r\n", "\n") : value];
    }),
  );
}

/** svn derives `svn:special` from a file's kind, so it is nothing to carry. */
export function ordinary(found: Map<string, Properties>): Map<string, Properties> {
  return new Map([...found].map(([path, { "svn:special": _, ...rest }]) => [path, rest]));
}

/** Makes one call for all the paths that get the same value. */
export async function setProperties(svn: Svn, changes: Schedule["properties"]) {
  const edits = changes.flatMap(({ path, before, after }) =>
    differingProperties(before, after).map((name) => ({ path, name, value: after[name] }))
  );
  for (
    const group of Map.groupBy(edits, ({ name, value }) => JSON.stringify([name, value])).values()
  ) {
    const { name, value } = group[0]!;
    const paths = group.map(({ path }) => path);
    if (value === undefined) {
      await svn.runOn(["propdel", "-q", "--", name], paths);
      continue;
    }
    const file = join(svn.context.scratch(), "value");
    Deno.writeFileSync(file, asBytes(value));
    const encoding = name.startsWith("svn:") ? ["--encoding", "UTF-8"] : [];
    await svn.runOn([
      "propset",
      "-q",
      "--force",
      ...encoding,
      "-F",
      relative(svn.folder, file),
      "--",
      name,
    ], paths);
  }
}

const SYNONYMS = [
  ["Rev", "Revision", "LastChangedRevision"],
  ["Date", "LastChangedDate"],
  ["Author", "LastChangedBy"],
  ["URL", "HeadURL"],
  ["Id"],
  ["Header"],
];

export function mergeRulesOf(properties: Properties = {}): MergeRules {
  const listed = properties["svn:keywords"]?.match(/\S+/g) ?? [];
  const keywords = listed.flatMap((word) =>
    word.includes("=")
      ? word.slice(0, word.indexOf("="))
      : SYNONYMS.find((names) => names.some((name) => name.toLowerCase() === word.toLowerCase())) ??
        []
  );
  const isText = /^(text\/|image\/x-x(bit|pix)map|$)/.test(properties["svn:mime-type"] ?? "");
  return {
    keywords,
    lineEndings: "svn:eol-style" in properties,
    method: isText ? undefined : "never",
  };
}
