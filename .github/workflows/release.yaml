# A version tag publishes a release. A run by hand builds and packages the same, and publishes nothing.
# It needs the repository variable REGISTRY: the image registry's HOST, or HOST/PATH to go elsewhere than HOST/OWNER.
# A registry that doesn't take GitHub's token also needs the secrets REGISTRY_USER and REGISTRY_PASSWORD.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]
  workflow_dispatch:

# The jobs that run the dependencies' build scripts can write nothing, and those that can write compile nothing.
permissions: {}

concurrency: release-${{ github.ref }}

env:
  REGISTRY: ${{ vars.REGISTRY }}

jobs:
  preflight:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions: {contents: read}
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - run: scripts/release/preflight "$TAG"
        env:
          TAG: ${{ github.ref_type == 'tag' && github.ref_name || '' }}

  binary:
    needs: preflight
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    permissions: {contents: read}
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y musl-tools
      - run: scripts/release/build target/binaries
      - uses: actions/upload-artifact@v6
        with:
          name: binary-${{ matrix.runner }}
          path: target/binaries
          if-no-files-found: error

  image:
    needs: preflight
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    permissions: {contents: read}
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - run: scripts/release/build-image target/images
      - uses: actions/upload-artifact@v6
        with:
          name: image-${{ matrix.runner }}
          path: target/images
          if-no-files-found: error

  package:
    needs: binary
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions: {contents: read}
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: actions/download-artifact@v7
        with: {pattern: binary-*, merge-multiple: true, path: target/binaries}
      - run: scripts/release/package target/binaries target/files
      - uses: actions/upload-artifact@v6
        with: {name: files, path: target/files, if-no-files-found: error}

  push:
    if: github.event_name == 'push'
    needs: [image, package]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions: {contents: read, packages: write}
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: actions/download-artifact@v7
        with: {pattern: image-*, merge-multiple: true, path: target/images}
      - uses: actions/download-artifact@v7
        with: {name: files, path: target/files}
      - run: scripts/release/push target/images target/files
        env:
          GITHUB_TOKEN: ${{ github.token }}
          REGISTRY_USER: ${{ secrets.REGISTRY_USER }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}

  # The release comes last, so that all that its notes name exists.
  announce:
    needs: push
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions: {contents: write}
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: actions/download-artifact@v7
        with: {name: files, path: target/files}
      - run: scripts/release/announce target/files
        env:
          GH_TOKEN: ${{ github.token }}
