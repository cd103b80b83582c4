name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Ubuntu, so that the program needs no newer C library than users have.
        os: [ubuntu-22.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - name: Build the package, and run its selftest
        run: scripts/package
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: target/packages/matchlight-*-*.*

  draft:
    if: github.ref_type == 'tag'
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" ./matchlight-*
        env:
          GH_TOKEN: ${{ github.token }}
