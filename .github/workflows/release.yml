name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

defaults:
  run:
    shell: bash

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          # An old C library, so that the program needs no newer one than users have.
          - os: ubuntu-latest
            container: ubuntu:22.04
          - os: macos-latest
          - os: macos-15-intel
          - os: windows-latest
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    steps:
      - if: matrix.container
        run: apt-get update && apt-get install --yes build-essential ca-certificates curl git pkg-config
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@master
        with:
          toolchain: "1.95"
      - name: Build the package, and run its selftest
        run: scripts/package
      - uses: actions/upload-artifact@v4
        with:
          name: package-${{ matrix.os }}
          path: target/packages/matchlight-*-*.*

  wheel:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    env:
      MACOSX_DEPLOYMENT_TARGET: "11.0"
      PYTHON: python
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # Without this, users would need the Visual C++ runtime for the shader compiler.
      - if: runner.os == 'Windows'
        run: echo RUSTFLAGS=-Ctarget-feature=+crt-static >>"$GITHUB_ENV"
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --out wheels
          manylinux: "2_28"
          rust-toolchain: "1.95"
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install --yes libvulkan1 mesa-vulkan-drivers
          pipx run maturin sdist --out sources
      - run: scripts/try-python wheels/*.whl
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: |
            wheels/*.whl
            sources/*.tar.gz

  draft:
    if: github.ref_type == 'tag'
    needs: [package, wheel]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" ./matchlight-* wheels/* sources/*
        env:
          GH_TOKEN: ${{ github.token }}
