#!/bin/sh
# Downloads this machine's archive from a release, checks its sum, and puts gainsay in a folder.
#
#   sh install.sh https://github.com/OWNER/gainsay/releases/download/vVERSION FOLDER
set -eu

release=${1:?name the address of a release}
folder=${2:?name a folder for the program}

fail() {
    echo "gainsay was not installed: $1" >&2
    exit 2
}

download() {
    curl --fail --silent --show-error --location --proto-redir =https --retry 3 \
        --output "$work/$1" "${release%/}/$1" || fail "cannot download $1 from $release"
}

case $(uname -s)-$(uname -m) in
    Linux-x86_64) target=x86_64-unknown-linux-gnu ;;
    Linux-aarch64) target=aarch64-unknown-linux-gnu ;;
    Darwin-x86_64) target=x86_64-apple-darwin ;;
    Darwin-arm64) target=aarch64-apple-darwin ;;
    *) fail "releases have no program for $(uname -sm)" ;;
esac

mkdir -p "$folder"
work=$(mktemp -d "$folder/download.XXXXXX")
trap 'rm -rf "$work"' EXIT

download SHA256SUMS
entry=$(grep -E "^[0-9a-f]{64}  gainsay-v[0-9A-Za-z.+-]+-$target\.tar\.gz\$" "$work/SHA256SUMS") ||
    fail "$release has no archive for $target"
archive=${entry#*  }
download "$archive"
sum=$(sha256sum "$work/$archive" 2>/dev/null || shasum -a 256 "$work/$archive")
[ "${sum%% *}" = "${entry%% *}" ] || fail "$archive does not have the sum that SHA256SUMS gives"

tar -xzf "$work/$archive" -C "$work"
mv "$work/${archive%.tar.gz}/gainsay" "$folder/gainsay"
