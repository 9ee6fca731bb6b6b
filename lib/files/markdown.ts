/** An "@" in code or in a comment is no import. */
export async function importsIn(markdown: string): Promise<string[]> {
  if (!markdown.includes("@")) return [];
  const { lexer, walkTokens } = await import("marked");
  const names: string[] = [];
  walkTokens(lexer(markdown, { gfm: false }), ({ type, raw }) => {
    if (type === "text") {
      names.push(...mentionsIn(raw.replace(/`[^`]*`|<!--[^]*?-->/g, " ")));
    }
  });
  return [...new Set(names)];
}

/** All that could be an import, found with no parser. */
export const mentionsIn = (text: string): string[] => text.match(/(?<=(^|\s)@)(\\ |\S)+/g) ?? [];

/** The path that an import names. */
export const importedPath = (name: string): string =>
  name.replace(/#.*/, "").replaceAll("\\ ", " ");
