export const AS_ROOT = Deno.build.os === "linux" && Deno.uid() !== 0 ? ["sudo", "-n"] : [];

const asRoot = (world) => (...argv) => world.sh(world.folder, ...AS_ROOT, ...argv);

/** Mounts a filesystem on the world's folder "disk". */
export async function mount(world, ...source) {
  const folder = world.path("disk");
  const run = asRoot(world);
  Deno.mkdirSync(folder);
  await run("mount", ...source, folder);
  world.onClose(() => run("umount", "-l", folder));
  await run("chown", String(Deno.uid()), folder);
  await run("chmod", "755", folder);
  return { folder, run };
}

/** Mounts exFAT there, which ignores letter case. */
export async function mountCaseless(world) {
  const folder = world.path("disk");
  const image = world.path("image");
  const run = asRoot(world);
  Deno.mkdirSync(folder);
  await world.sh(world.folder, "truncate", "-s", "64M", image);
  await world.sh(world.folder, "/sbin/mkfs.exfat", image);
  const device = await run("/sbin/losetup", "--find", "--show", image);
  world.onClose(() => run("/sbin/losetup", "--detach", device));
  await run(
    "/sbin/mount.exfat-fuse",
    "-o",
    `uid=${Deno.uid()},dmask=077,fmask=177`,
    device,
    folder,
  );
  world.onClose(() => run("umount", "-l", folder));
  return folder;
}
