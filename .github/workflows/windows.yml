# Builds and tests on real Windows. NOT YET RUN: the port has been tested only under Wine.
name: Windows

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  test:
    runs-on: windows-latest
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      PACKAGES: -p vkwarm -p vkwarm-worker -p vkwarm-layer -p vkwarm-client
      CLIPPY_CONF_DIR: ${{ github.workspace }}/platform/src/windows
    steps:
      - name: Keep the golden files' bytes
        run: git config --global core.autocrlf false && git config --global core.longpaths true
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup component add clippy
      - name: Lint and build
        run: |
          read -ra packages <<<"$PACKAGES"
          cargo clippy --locked "${packages[@]}" -- -D warnings
          cargo build --locked "${packages[@]}"
      - name: Test the libraries and the file formats
        run: |
          read -ra packages <<<"$PACKAGES"
          for name in platform recipe cache-format protocol driver bundle programs store coordinator execute; do
            packages+=(-p "vkwarm-$name")
          done
          cargo test --locked --no-fail-fast "${packages[@]}" --lib --test cache --test bundles
      # The runner has no GPU. A worker enters its sandbox before it looks for one, so only a whole
      # sandbox gets as far as this complaint.
      - name: Start a worker in its sandbox
        run: |
          target/debug/vkwarm doctor --require-sandbox >doctor.txt 2>&1 || true
          cat doctor.txt
          grep -E 'sandbox: whole|Vulkan loader is missing|no Vulkan driver' doctor.txt
