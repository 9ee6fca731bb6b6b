import { COMPARISONS, WAYS } from "./parity.ts";
import { clientTest } from "./run.ts";

for (const [name, { ways = WAYS }] of Object.entries(COMPARISONS)) {
  for (const way of ways) {
    clientTest(`as with the built-in, by ${way}: ${name}`, "./parity.ts", name, way);
  }
}
