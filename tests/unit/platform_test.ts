import { assert, assertEquals } from "@std/assert";
import { backgroundCall, normalEnvironment, PLATFORMS, troubleOf } from "../../lib/platform.ts";
import {
  isNetworkPath,
  isSamePath,
  isSystemFolder,
  isWithin,
  withSlashes,
} from "../../lib/platform_paths.ts";
import { folderNameOf } from "../../lib/state/names.ts";

const { linux, darwin, windows } = PLATFORMS;

Deno.test("Windows paths: drive letters, case, either slash and the long-path prefix", () => {
  assert(isSamePath("C:\\Users\\Me\\", "c:/users/ME", windows));
  assert(isWithin("C:\\wt", `\\\\?\\c:\\WT\\${"long\\".repeat(60)}x`, windows));
  for (const outside of ["D:\\wt\\a", "C:\\wt2\\a", "C:\\wt\\..\\a", "\\\\host\\wt\\a"]) {
    assert(!isWithin("C:\\wt", outside, windows), outside);
  }
  assertEquals(
    ["\\\\host\\share\\a", "\\\\?\\UNC\\host\\share", "\\\\?\\C:\\a"].map((path) =>
      isNetworkPath(path, windows)
    ),
    [true, true, false],
  );
  assertEquals([withSlashes("a\\b", windows), withSlashes("a\\b", linux)], ["a/b", "a\\b"]);
});

Deno.test("macOS folds case and Unicode form, and Linux neither", () => {
  const pairs = [["/Users/Me", "/users/me"], ["/caf\u00e9", "/cafe\u0301"]];
  assertEquals(pairs.map(([a, b]) => [isSamePath(a, b, darwin), isSamePath(a, b, linux)]), [[
    true,
    false,
  ], [true, false]]);
});

Deno.test("system folders are known on each platform", () => {
  const cases = [
    [linux, ["/", "/tmp", "/var", "/usr/local/wt", "/home"], [
      "/tmp/mine",
      "/home/me/wt",
      "/srv/wt",
      "/user",
    ]],
    [darwin, ["/", "/private", "/private/tmp", "/library/x", "/Users"], [
      "/private/tmp/mine",
      "/private/var/folders/ab/T/x",
      "/Volumes/Work/wt",
    ]],
    [windows, ["C:\\", "d:/", "c:\\windows\\temp", "C:\\Users", "C:\\Program Files\\x"], [
      "D:\\wt",
      "C:\\Users\\me\\wt",
    ]],
  ];
  for (const [on, refused, allowed] of cases) {
    assertEquals([...refused, ...allowed].filter((path) => isSystemFolder(path, on)), refused);
  }
});

Deno.test("names that Windows reserves or trims get folders of their own", () => {
  assertEquals(["con", "NUL.txt", "com1", "x.", "x", "console", "con/a"].map(folderNameOf), [
    "+con",
    "+NUL.txt",
    "+com1",
    "x.+",
    "x",
    "console",
    "con+a",
  ]);
});

Deno.test("on Windows the background shares the console, and no path is in cmd's text", () => {
  assertEquals(
    backgroundCall(["C:\\a&b\\wthook.exe", "background"], { shell: "cmd.exe" }, windows),
    {
      argv: [
        "cmd.exe",
        "/d",
        "/s",
        "/c",
        '"start "" /b /belownormal "%WTHOOK_ARG0%" "%WTHOOK_ARG1%""',
      ],
      env: { WTHOOK_ARG0: "C:\\a&b\\wthook.exe", WTHOOK_ARG1: "background" },
      detached: false,
    },
  );
  assertEquals(normalEnvironment({ Path: "a", "=C:": "b" }, windows), { PATH: "a" });
});

Deno.test("each platform's process list is read", () => {
  assertEquals(linux.processListing.parse("/proc/1 \0/proc/20 /a b\n\0"), [{
    pid: 1,
    directory: undefined,
  }, { pid: 20, directory: "/a b\n" }]);
  assertEquals(darwin.processListing.parse("p7\nfcwd\nn/private/tmp\np8\nfcwd\n"), [{
    pid: 7,
    directory: "/private/tmp",
  }, { pid: 8, directory: undefined }]);
  assertEquals(windows.processListing.parse('"a, b.exe","42","Console","1","9,000 K"\r\n'), [{
    pid: 42,
  }]);
});

Deno.test("an error is known by its number, in any language", () => {
  const german = "Der Prozess kann nicht auf die Datei zugreifen. (os error 32): rename 'a' -> 'b'";
  assertEquals(troubleOf(german, windows), ["held"]);
  assertEquals(troubleOf(german, linux), []);
  assertEquals(troubleOf("(os error 112)", windows), ["full"]);
});
