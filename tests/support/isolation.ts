/**
 * The words that run a command with loopback as its only network. It is the first process of a
 * namespace too, so whatever it leaves running ends with it.
 */
export function isolated(...command) {
  const asRoot = Deno.uid() === 0 ? [] : ["--map-root-user"];
  const namespaces = ["--net", "--pid", "--fork", "--kill-child", "--mount-proc"];
  // The shell stays, as something has to reap orphans.
  const script = 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && "$@"; exit $?';
  return ["unshare", ...asRoot, ...namespaces, "sh", "-c", script, "sh", ...command];
}
