name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  # If Deno's runtime cannot be downloaded, the build fails.
  WTHOOK_NO_CHECK_BUILD: "1"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          # The upgrade tests build the earlier releases.
          fetch-depth: 0
      - uses: actions/setup-node@v7
        with:
          node-version-file: .node-version
      - name: Install Subversion and Mercurial
        if: runner.os == 'Windows'
        run: |
          choco install --no-progress -y sliksvn hg
          printf '%s\n' 'C:\Program Files\SlikSvn\bin' 'C:\Program Files\Mercurial' >> "$GITHUB_PATH"
      - name: Allow the namespaces that isolate Claude Code
        if: runner.os == 'Linux'
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/run test

  archives:
    # On macOS, `codesign` is at hand for a signing step.
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v7
      - run: scripts/run release
      - uses: actions/upload-artifact@v7
        with:
          name: release
          path: dist/release
          if-no-files-found: error

  try-archives:
    needs: archives
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: linux-x64, os: ubuntu-24.04 }
          - { target: linux-arm64, os: ubuntu-24.04-arm }
          - { target: macos-x64, os: macos-15-intel }
          - { target: macos-arm64, os: macos-15 }
          - { target: windows-x64, os: windows-2025 }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: release
          path: dist/release
      - run: scripts/run try-release dist/release/wthook-*-${{ matrix.target }}.zip

  publish:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [test, try-archives]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - name: Check that the tag is the version
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version deno.json)"
      - uses: actions/download-artifact@v8
        with:
          name: release
          path: dist/release
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/release/* --verify-tag --notes-file CHANGELOG.md
