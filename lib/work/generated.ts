import { at, nameOf } from "../files/paths.ts";
import { exists, namesIn } from "../files/read.ts";

/** Folders that tools fill by themselves, known by their name or by a file in them. */
const NAMES =
  /^(node_modules|bower_components|__pycache__|Pods|\.(pnpm-store|next|nuxt|turbo|parcel-cache|tox|gradle))$/;
const MARKS = /^(CACHEDIR\.TAG|CMakeCache\.txt|project\.assets\.json|maven-status)$/;
/** People use these names too, so they count only in Composer's and Go's folder. */
const VENDOR_MARKS = ["composer/installed.json", "modules.txt"];

export function isGeneratedFolder(root: string, folder: string): boolean {
  const name = nameOf(folder);
  const path = at(root, folder);
  return NAMES.test(name) || namesIn(path).some((name) => MARKS.test(name)) ||
    (name === "vendor" && VENDOR_MARKS.some((mark) => exists(at(path, mark))));
}
