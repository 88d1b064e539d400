#!/usr/bin/env bash
# fetch_kernel.sh FOLDER: unpacks Debian's kernel there for with_keys.py. It installs nothing.
set -euo pipefail
folder=$(realpath -m "$1")
[[ ! -f $folder/vmlinuz ]] || exit 0

# Debian 12 has a kernel that is new enough beside its default one.
package=$(apt-cache depends linux-image-6.12-amd64 linux-image-amd64 | sed -n 's/.*Depends: \(linux-image-.*\)/\1/p' | sort -V | tail -n 1)
if ! printf '%s\n' linux-image-6.12 "$package" | sort -CV; then
    echo "apt knows no Debian kernel of version 6.12 or newer. Debian 12 has one among its security updates" >&2
    exit 1
fi

mkdir -p "$folder"
scratch=$(mktemp -d -p "$folder")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$package"
dpkg-deb --fsys-tarfile ./*.deb | tar -x --wildcards --transform 's,.*/,,' '*/vmlinuz-*' '*/netfs.ko*' '*/9p*.ko*'
mv netfs.ko* 9p.ko* 9pnet.ko* 9pnet_virtio.ko* "$folder"
mv vmlinuz-* "$folder/vmlinuz"
