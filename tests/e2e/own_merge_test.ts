// Random changes on both sides, merged by wthook and by the system itself.
import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { hunksBetween } from "../../lib/merge/hunks.ts";
import { exists, IS_STRESS, posix, snapshot, untilConflict } from "../support/harness.ts";
import { edited, edits, linesLostOrInvented, text } from "../support/random_edits.ts";

const side = fc.record({
  edits,
  deed: fc.constantFrom("edit", "edit", "edit", "edit", "delete", "rename", "mode", "add"),
});
const CASES = await fc.sample(fc.record({ base: text, ours: side, theirs: side }), {
  seed: 10,
  numRuns: IS_STRESS ? 600 : 60,
});
const contentOf = ({ base }, { edits }) => edited(base, edits).join("");

/**
 * Where a system may merge what wthook will not. Among repeated lines it guesses which one was meant,
 * and svn and hg take edits that touch as apart. hg and svn also let some clashes of names pass.
 * And wthook does not follow a file that the user has renamed: it reports it as missing.
 */
function mayDiffer(one) {
  const deeds = [one.ours.deed, one.theirs.deed];
  if (deeds.includes("delete") || one.ours.deed === "rename") return true;
  const [ours, theirs] = [one.ours, one.theirs].map((side) =>
    hunksBetween(one.base, edited(one.base, side.edits))
  );
  const isPlain = (line) => line.startsWith("line");
  return ours.some((a) =>
    theirs.some((b) =>
      !one.base.slice(Math.min(a.end, b.end), Math.max(a.start, b.start)).some(isPlain)
    )
  );
}

async function change(checkout, who) {
  const deleted = [];
  const renamed = [];
  const programs = [];
  for (const [index, one] of CASES.entries()) {
    const path = `f${index}.txt`;
    const { deed } = one[who];
    if (deed === "delete") deleted.push(path);
    else checkout.write({ [deed === "add" ? `f${index}.new` : path]: contentOf(one, one[who]) });
    if (deed === "rename") renamed.push(path);
    if (deed === "mode") programs.push(path);
  }
  await checkout.run("rm", ...deleted);
  Deno.mkdirSync(checkout.file(who));
  if (checkout.vcs === "svn") await checkout.run("add", who);
  await checkout.run("mv", ...renamed, who);
  if (checkout.vcs === "svn") await checkout.run("propset", "svn:executable", "*", ...programs);
  else for (const path of programs) Deno.chmodSync(checkout.file(path), 0o755);
  await checkout.addAll();
}

/** Has the system merge the same changes, and returns its files and its list of conflicts. */
async function ownMerge(project) {
  const ours = await project.colleague("ours");
  const theirs = await project.colleague("theirs");
  await change(ours, "ours");
  await change(theirs, "theirs");
  await theirs.publish();
  if (project.vcs !== "svn") await ours.commit();
  const [merge, conflicts, pattern] = {
    git: [["pull", "--no-rebase", "--no-edit"], ["status", "--porcelain"], /^(U.|.U|AA|DD).*/gm],
    svn: [["update", "--accept", "postpone"], ["status"], /^(C|.{6}C).*/gm],
    hg: [["merge", "--tool", ":merge"], ["resolve", "--list"], /^U.*/gm],
  }[project.vcs];
  if (project.vcs === "hg") await ours.run("pull");
  await untilConflict(ours, ...merge);
  // svn writes an otherwise unchanged file without the bit that its pending property asks for.
  const programs = project.vcs === "svn" ? await ours.run("propget", "-R", "svn:executable") : "";
  for (const path of programs.match(/^\S+(?= - )/gm) ?? []) {
    if (exists(ours.file(path))) Deno.chmodSync(ours.file(path), 0o755);
  }
  return [snapshot(ours.path), (await ours.run(...conflicts)).match(pattern).join("\n")];
}

posix.each(
  "a clean merge is the system's own, and never loses or invents a line",
  async (world, project) => {
    const tree = await world.create(project);
    await change(tree, "theirs");
    await change(project, "ours");
    const { stderr } = await world.cli(project, "apply", "task", "--markers");
    const result = snapshot(project.path);
    const [expected, clashes] = await ownMerge(project);

    let compared = 0;
    const falseConflicts = [];
    for (const [index, one] of CASES.entries()) {
      const name = new RegExp(`\\bf${index}\\.`);
      if (name.test(stderr)) {
        const report = stderr.split("\n").find((line) => name.test(line));
        // git may take one case's new file for a rename of another's deleted one.
        const spansCases = new Set(report.match(/\bf\d+\./g)).size > 1;
        if (!name.test(clashes) && !mayDiffer(one) && !spansCases) falseConflicts.push(report);
        continue;
      }
      const filesIn = (all) => Object.entries(all).filter(([path]) => name.test(path)).sort();
      const base = one.base.join("");
      const ours = contentOf(one, one.ours);
      const theirs = contentOf(one, one.theirs);
      if (!name.test(clashes)) {
        assertEquals(filesIn(result), filesIn(expected), JSON.stringify(one));
        compared++;
      } else if ([one.ours, one.theirs].every(({ deed }) => deed !== "delete" && deed !== "add")) {
        const [[, merged], ...others] = filesIn(result);
        assertEquals([linesLostOrInvented(merged.replace(/^x:/, ""), base, ours, theirs), others], [
          [],
          [],
        ], JSON.stringify(one));
      }
    }
    assertEquals(falseConflicts, []);
    assert(compared > CASES.length / 3, `only ${compared} were clean on both sides:\n${stderr}`);
  },
  { files: Object.fromEntries(CASES.map(({ base }, index) => [`f${index}.txt`, base.join("")])) },
);
