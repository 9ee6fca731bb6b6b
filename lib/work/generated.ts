import { at, nameOf } from "../files/paths.ts";
import { namesIn } from "../files/read.ts";

/** Folders that tools fill by themselves, known by their name or by a file in them. */
const NAMES =
  /^(node_modules|bower_components|__pycache__|Pods|\.(pnpm-store|next|nuxt|turbo|parcel-cache|tox|gradle))$/;
const MARKS =
  /^(CACHEDIR\.TAG|CMakeCache\.txt|autoload\.php|modules\.txt|project\.assets\.json|maven-status)$/;

export function isGeneratedFolder(root: string, folder: string): boolean {
  return NAMES.test(nameOf(folder)) || namesIn(at(root, folder)).some((name) => MARKS.test(name));
}
