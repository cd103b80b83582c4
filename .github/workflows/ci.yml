name: CI

on:
  push:
    branches: [main]
  pull_request:

jobs:
  linux:
    runs-on: ubuntu-latest
    # The screenshot baselines come from this release's software driver.
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
      - run: rustup component add clippy rustfmt
      # The test pictures are not ours to publish. Without CI set, tests that need them are reported as ignored.
      - run: env -u CI .ci/run

  desktop:
    strategy:
      matrix:
        os: [macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - if: runner.os == 'macOS'
        run: brew install ffmpeg
      - if: runner.os == 'Windows'
        run: choco install --yes --no-progress ffmpeg
      - run: cargo run --locked -- selftest
      # The baselines are another driver's, so the screenshots are written and not compared.
      - run: "env -u CI MATCHLIGHT_UPDATE_SCREENSHOTS=1 cargo test --locked -- --skip wide::"
      - run: python -m pip install -r requirements.txt . --config-settings build-args=--profile=dev
      - run: python -m pytest tests/python/package

  licences:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: EmbarkStudios/cargo-deny-action@v2
        with:
          command: check licenses
