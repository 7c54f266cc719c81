name: CI

on:
  push:
    branches: [main]
  pull_request:

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      image: debian:12
      # The tests make network namespaces. The host's tools are mounted to be deleted: the CUDA
      # environment needs their room.
      options: --privileged --init
      volumes:
        - /usr/local/lib/android:/host/android
        - /usr/share/dotnet:/host/dotnet
    steps:
      - run: |
          rm -rf /host/android/* /host/dotnet/*
          apt-get update
          apt-get install --yes --no-install-recommends ca-certificates curl git zstd
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/kan_dist/ccache
            ~/.cache/kan_dist/tidy
          key: results-${{ github.sha }}
          restore-keys: results-
      - run: .ci/run
