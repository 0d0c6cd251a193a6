#!/usr/bin/env bash
# Runs a command in a copy of this machine that has no network, and whose changes vanish: sandbox.sh FOLDER COMMAND…
# FOLDER is the command's own. Exits with 77 where there can be no such copy.
set -euo pipefail
cannot() { echo "$1" >&2 && exit 77; }

if [[ $1 != --inside ]]; then
  [[ $EUID -eq 0 ]] || cannot "it takes root to make a user in a sandbox"
  unshare --mount --net true || cannot "this machine allows no private namespaces"
  exec unshare --mount --net --propagation private "$0" --inside "$@"
fi

folder=$2 layers=$2/sandbox root=$2/sandbox/root
mkdir "$layers"
mount -t tmpfs tmpfs "$layers" || cannot "this machine allows no mounts"
mkdir "$layers"/{upper,work,root}
mount -t overlay overlay -o "lowerdir=/,upperdir=$layers/upper,workdir=$layers/work" "$root" ||
  cannot "this machine has no overlay file system"
[[ -e $root/var/lib/dpkg/status && -e $root/usr/bin/dpkg ]] || cannot "dpkg is not on the root file system"
mount -t proc proc "$root/proc"
mount --rbind /dev "$root/dev"
# This hides the machine's own systemd.
mount -t tmpfs tmpfs "$root/run"
mount --bind "$folder" "$root/mnt"
exec chroot "$root" env -i -C /mnt PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root LC_ALL=C.UTF-8 SANDBOX=1 "${@:3}"
