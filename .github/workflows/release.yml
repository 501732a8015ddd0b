# Builds one zip for every platform, plays a scene with it in the official Godot on each desktop, and publishes it.
# Started by hand on a branch, it does everything but publish.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  package:
    # This image has the Android NDK, and conda for the tools that sign the library for macOS.
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - run: rustup update stable && rustup default stable
      - name: Check the version, and take its section from the changelog
        if: github.ref_type == 'tag'
        run: cargo xtask release-notes "$GITHUB_REF_NAME" > notes.md
      - run: cargo xtask package --all
      - name: Check that the NDK was found
        run: unzip -l target/package/*.zip '*/android-aarch64/*'
      - if: github.ref_type == 'tag'
        run: cp notes.md target/package/
      - uses: actions/upload-artifact@v7
        with:
          name: audio-propagation
          path: target/package/
          if-no-files-found: error

  play:
    needs: package
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, windows-2025, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v7
      - run: rustup update stable --no-self-update && rustup default stable
      - uses: actions/download-artifact@v8
        with:
          name: audio-propagation
          path: release
      - name: Play a scene in the official Godot
        run: cargo xtask test --zip release/*.zip

  publish:
    needs: play
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: audio-propagation
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum --check ./*.sha256
          gh release create "$GITHUB_REF_NAME" ./*.zip ./*.sha256 --verify-tag \
            --title "Audio Propagation ${GITHUB_REF_NAME#v}" --notes-file notes.md
