// Files that other programs leave in a tree, and that are nobody's work.
import { at, nameOf } from "../files/paths.ts";
import { infoOf } from "../files/read.ts";

/** What file managers leave in any folder that is opened. */
const OF_FILE_MANAGERS = [".DS_Store", "Thumbs.db", "desktop.ini"];

/** Where Claude Code's sandbox keeps a command from making a file: dot files, and its own settings. */
const GUARDED =
  /(^|\/)\.claude\/[^/]+$|(^|\/)\.(git(config|modules)|ripgreprc|bashrc|zshrc|(z|bash_)?profile|mcp\.json|idea|vscode)$/;

/** Whether an unversioned path of the tree is litter. */
export function isLitter(root: string, path: string): boolean {
  return OF_FILE_MANAGERS.includes(nameOf(path)) ||
    (GUARDED.test(path) && isPlaceholder(at(root, path)));
}

/** The sandbox mounts the null device on an empty read-only file, for as long as its command runs. */
function isPlaceholder(file: string): boolean {
  const info = infoOf(file);
  // It may have gone since it was listed.
  if (!info) return true;
  return info.isCharDevice === true ||
    (info.isFile && info.size === 0 && ((info.mode ?? 0) & 0o222) === 0);
}
