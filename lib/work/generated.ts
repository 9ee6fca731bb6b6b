import { at, child, nameOf } from "../files/paths.ts";
import { exists } from "../files/read.ts";

/** Folders that tools fill by themselves, known by their name or by a file in them. */
const NAMES = new Set([
  ...[
    "node_modules",
    "bower_components",
    ".pnpm-store",
    ".next",
    ".nuxt",
    ".turbo",
    ".parcel-cache",
  ],
  ...["__pycache__", ".tox", ".gradle", "Pods"],
]);
const MARKS = [
  "CACHEDIR.TAG",
  "CMakeCache.txt",
  "autoload.php",
  "modules.txt",
  "project.assets.json",
  "maven-status",
];

export function isGeneratedFolder(root: string, folder: string): boolean {
  return NAMES.has(nameOf(folder)) || MARKS.some((name) => exists(at(root, child(folder, name))));
}
