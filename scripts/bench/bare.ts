// The least that any hook can cost.
Deno.exit(0);
