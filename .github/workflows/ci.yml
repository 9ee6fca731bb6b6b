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

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          # The upgrade tests build the first release.
          fetch-depth: 0
      - name: Install Subversion and Mercurial
        if: runner.os == 'Windows'
        run: |
          choco install --no-progress -y sliksvn hg
          printf '%s\n' 'C:\Program Files\SlikSvn\bin' 'C:\Program Files\Mercurial' >> "$GITHUB_PATH"
      - name: Allow the namespaces that isolate Claude Code
        if: runner.os == 'Linux'
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/run test

  release:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: test
    # On macOS, `codesign` is at hand for a signing step.
    runs-on: macos-15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag is the version
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version deno.json)"
      - run: scripts/run release
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/release/* --verify-tag --notes-file CHANGELOG.md
