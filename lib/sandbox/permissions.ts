/** What the executable is compiled with. The roots are unknown then, so the worker narrows it. */
export const RUNTIME_FLAGS = [
  ...["--quiet", "--no-prompt", "--no-config", "--no-check", "--unstable-worker-options"],
  ...[
    "--allow-read",
    "--allow-write",
    "--allow-env",
    "--allow-run",
    "--allow-sys=uid,hostname,osUptime",
  ],
];
