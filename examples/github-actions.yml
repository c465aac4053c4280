# Builds a program's pipelines as a matrix, then merges and publishes them.
# Copy it to .github/workflows/. The image is yours: it holds vkwarm, and in /prebuild
# targets.toml and the drivers. The repository holds game.seed.
name: Prebuild pipelines

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

concurrency: prebuild

env:
  VKWARM_TARGETS: /prebuild/targets.toml

jobs:
  build:
    runs-on: ubuntu-latest
    container: registry.example.com/game/prebuild:latest
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v4
      - name: Compile one shard for every target
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
        run: >-
          vkwarm precompile game.seed --all-targets --shard "$SHARD/$SHARDS" --max-unsupported 0
          --jobs "$(nproc)" --cache "$SHARD.vkw"
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ matrix.shard }}.vkw
          compression-level: 0
          retention-days: 1

  publish:
    needs: build
    runs-on: ubuntu-latest
    container: registry.example.com/game/prebuild:latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - name: Merge the shards
        run: vkwarm merge shards --cache merged.vkw
      - name: Sign and publish
        env:
          VKWARM_SIGNING_KEY: ${{ secrets.VKWARM_SIGNING_KEY }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
          AWS_REGION: ${{ vars.AWS_REGION }}
        run: vkwarm push s3://example-bucket/vkwarm --cache merged.vkw --app game --all-targets
