name: ci
on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
permissions:
  contents: read
jobs:
  everything:
    runs-on: ubuntu-24.04
    container:
      image: rust:1.95-bookworm
      # The fence needs namespaces.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v5
        with:
          # The API is compared with the released commits.
          fetch-depth: 0
      - run: git config --global --add safe.directory '*'
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/full

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95 --profile minimal
      - run: cargo +1.95 test --workspace --locked
      - run: cargo +1.95 run --locked -- demo

  binaries:
    if: startsWith(github.ref, 'refs/tags/')
    needs: [everything, test]
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95 --profile minimal
      - name: Build and pack
        shell: bash
        env:
          NAME: autoloop-${{ github.ref_name }}-${{ matrix.target }}
        run: |
          cargo +1.95 install --locked --path crates/autoloop-cli --root "$NAME" --no-track
          "$NAME/bin/autoloop" man --out "$NAME/man"
          cp README.md LICENSE-* "$NAME"
          tar -czf "$NAME.tar.gz" "$NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: "*.tar.gz"

  release:
    needs: binaries
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" ./*.tar.gz --draft --repo "$GITHUB_REPOSITORY"
