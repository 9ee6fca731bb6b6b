import { clientTest } from "./run.ts";

clientTest("git: the plugin serves all three ways in", "./plugin.ts", "git");
clientTest("svn: the plugin and the settings together do no harm", "./plugin.ts", "svn", "both");
