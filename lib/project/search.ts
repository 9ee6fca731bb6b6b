import type { Environment } from "../platform.ts";
import type { Locations } from "./locations.ts";

/** What a search for a project goes by. */
export interface Search {
  locations: Locations;
  env: Environment;
}
