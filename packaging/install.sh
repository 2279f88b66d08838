#!/bin/sh
# Installs autoloop in ~/.local/bin, or in the folder that is named: sh install.sh [FOLDER]
set -eu

# A release fills these in. Each line of `archives` has a platform, the name of its archive and that file's SHA-256.
downloads='@DOWNLOADS@'
archives='@ARCHIVES@'

fail() {
    printf 'error: %s\n' "$1" >&2
    exit 1
}

has() { command -v "$1" >/dev/null 2>&1; }

this_platform() {
    system=$(uname -s | tr '[:upper:]' '[:lower:]')
    case $(uname -m) in
    x86_64 | amd64) echo "$system-x64" ;;
    aarch64 | arm64) echo "$system-arm64" ;;
    *) echo "$system-$(uname -m)" ;;
    esac
}

download() {
    if has curl; then
        curl --fail --silent --show-error --location --retry 3 --output "$2" "$1"
    elif has wget; then
        wget -q -O "$2" "$1"
    else
        fail "curl or wget is needed to download autoloop"
    fi
}

sha256() {
    if has sha256sum; then
        sha256sum <"$1"
    elif has shasum; then
        shasum -a 256 <"$1"
    else
        fail "sha256sum or shasum is needed to check the download"
    fi
}

main() {
    case $downloads in @*) fail "this is the installer's template; use the install.sh of a release" ;; esac
    case ${1:-} in -*) fail "usage: sh install.sh [FOLDER]" ;; esac
    folder=${1:-$HOME/.local/bin}

    platform=$(this_platform)
    row=$(echo "$archives" | grep "^$platform ") ||
        fail "this installer has no binary for $platform; install autoloop with pip, npm or cargo"
    name=$(echo "$row" | cut -d ' ' -f 2)
    expected=$(echo "$row" | cut -d ' ' -f 3)

    # The work is done beside the binary's place: /tmp may forbid running it, and a rename spares a run under way.
    mkdir -p "$folder" || fail "$folder cannot be made; name another folder"
    folder=$(CDPATH='' cd "$folder" && pwd)
    work=$(mktemp -d "$folder/.autoloop.XXXXXX") || fail "$folder cannot be written; name another folder"
    trap 'rm -rf "$work"' EXIT
    trap 'exit 1' HUP INT TERM

    download "$downloads/$name.tar.gz" "$work/archive" || fail "$downloads/$name.tar.gz could not be downloaded"
    actual=$(sha256 "$work/archive")
    [ "${actual%% *}" = "$expected" ] || fail "$name.tar.gz has the wrong checksum, so nothing was installed"
    tar -xzof "$work/archive" -C "$work" "$name/bin/autoloop"
    version=$("$work/$name/bin/autoloop" --version) || fail "the binary does not run here, so nothing was installed"
    [ ! -d "$folder/autoloop" ] || fail "$folder/autoloop is a folder; name another place"
    mv -f "$work/$name/bin/autoloop" "$folder/autoloop"

    printf 'Installed %s in %s.\n' "$version" "$folder"
    if [ "$(command -v autoloop)" = "$folder/autoloop" ]; then
        echo "Try it with: autoloop demo"
    else
        printf 'Put %s at the front of your PATH, and try it with: autoloop demo\n' "$folder"
    fi
}

# The call comes last, so that half a download of this script does nothing.
main "$@"
