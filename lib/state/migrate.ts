// Files of earlier formats are converted in memory as they are read.

type Json = Record<string, unknown>;

export function migrated(file: Json & { format: number }): Json {
  return file.format < 2 ? fromFormat1(file) : file;
}

function fromFormat1(file: Json): Json {
  if ("state" in file) return record(file);
  if ("prints" in file) return { ...file, fingerprints: file.prints };
  // Approvals, journals and applied rounds have kept their shape. A job could hold several.
  const { announce, settle, warm, ending } = file;
  const jobs = [
    announce && { kind: "announce", record: record(announce as Json) },
    settle && { kind: "settle", id: settle },
    warm && { kind: "warm", ...warm },
    ending && { kind: "sessionEnd", ...ending },
  ];
  return { ...file, jobs: jobs.filter(Boolean) };
}

function record(old: Json): Json {
  const { branch, attachedTo, inherited } = old;
  return {
    // A spare was claimed a moment before it got its slot.
    slot: 0,
    ...old,
    backend: { branch, attachedTo, inherited },
    appliedTo: old.applied && old.project,
    movingIntoPlace: old.landing,
    lastSessionEnd: old.lastEnding,
    commandsStarted: old.farewellBegun,
  };
}
