import { Failure } from "../../errors.ts";
import { at, child } from "../../files/paths.ts";
import { exists, namesIn } from "../../files/read.ts";
import { counted } from "../../text.ts";
import { emptySurvey, type Survey, type Tree } from "../backend.ts";
import { databaseOf, isChanged, type Status, type Svn } from "./client.ts";
import { unversionedIn, withoutOwnLines } from "./ignore.ts";
import { rootsOf } from "./working_copy.ts";

// svn's own default. A user's longer list must not hide a new file.
const STOCK_IGNORES = "*.o *.lo *.la *.al .libs *.so *.so.[0-9]* *.a *.pyc *.pyo __pycache__ " +
  "*.rej *~ #*# .#* .*.swp .DS_Store [Tt]humbs.db";

function fullStatus(svn: Svn): Promise<Status[]> {
  if (!exists(databaseOf(svn.folder))) {
    throw new Failure(`${svn.folder} is no longer a working copy`, "copy your files out of it");
  }
  return svn.status([""], ["--config-option", `config:miscellany:global-ignores=${STOCK_IGNORES}`]);
}

const STATUSES = new WeakMap<Survey, Status[]>();

/** All that svn said for a survey, so that it need not be asked again. */
export const statusesBehind = (survey: Survey): Status[] => STATUSES.get(survey)!;

export async function surveyCopy(svn: Svn, tree: Tree): Promise<Survey> {
  const statuses = await withoutOwnLines(svn, tree, await fullStatus(svn));
  const roots = rootsOf(statuses);
  const survey = { ...emptySurvey(), ...unversionedIn(statuses), parts: roots.slice(1) };
  for (const status of statuses.filter(isChanged)) {
    const onDiskOnly = ["modified", "missing"].includes(status.item) &&
      !status.propertiesChanged && !status.conflicted;
    survey[onDiskOnly ? "edited" : "scheduled"].push(status.path);
    if (status.conflicted) survey.unresolved.push(status.path);
  }

  survey.locks = statuses.filter(({ holdsLock }) => holdsLock).map(({ path }) => path);
  if (survey.locks.length > 0) survey.other.push(counted(survey.locks.length, "lock"));
  if (statuses.some(({ inChangelist }) => inChangelist)) survey.other.push("a changelist");
  if (statuses.some(({ busy }) => busy)) survey.other.push("an unfinished svn command");
  if (roots.some((root) => hasShelves(at(svn.folder, child(root, ".svn"))))) {
    survey.other.push("a shelf");
  }
  STATUSES.set(survey, statuses);
  return survey;
}

function hasShelves(metadata: string): boolean {
  return ["shelves", "experimental/shelves/v2", "experimental/shelves/v3"]
    .some((folder) => namesIn(at(metadata, folder)).length > 0);
}
