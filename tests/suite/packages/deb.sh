# shellcheck shell=bash
# The life of the .deb in this folder. Takes the tutorial's two commands for root: installing, and starting a service.
set -euxo pipefail
: "${SANDBOX:?this installs a package: run it through sandbox.sh}"
home=/var/lib/mirrorpond

sudo() { "$@"; }
as_service() { runuser -u mirrorpond -- env -C $home "$@"; }
# Each file's owner, mode, time and content.
fingerprint() { tar --create --sort=name --directory $home . | sha256sum; }
# A stand-in for systemctl notes what it is asked.
printf '#!/bin/sh\necho "$*" >>/run/asked\n' >"$(command -v systemctl || echo /usr/bin/systemctl)"
chmod +x /usr/bin/systemctl
asked() { paste -s -d ';' /run/asked && : >/run/asked; }

# A container may forbid services and leave out manuals. Without its lists apt fetches nothing, and indexing manuals is slow.
rm -rf /usr/sbin/policy-rc.d /etc/dpkg/dpkg.cfg.d/* /var/lib/apt/lists/* /var/lib/man-db/auto-update
# The machine may have a mirrorpond of its own.
dpkg --purge mirrorpond
rm -rf $home /etc/systemd/system/{,*/}mirrorpond*
: >/run/asked

# With no systemd and no config. The tutorial names the package for x86-64.
eval "${1/amd64/$(dpkg --print-architecture)}" <<<y
[[ $(asked) == "" ]]
[[ $(stat -c '%U:%G %a' $home) == "mirrorpond:mirrorpond 750" ]]
[[ -z $(dpkg --verify mirrorpond) && -z $(find /usr/lib/mirrorpond /usr/share/doc/mirrorpond ! -user root) ]]
dpkg-query --show --showformat '${Depends}' mirrorpond | grep 'libc6 .*libodbc'
zgrep -q sweep /usr/share/man/man1/mirrorpond{,-sweep}.1.gz
for file in bash-completion/completions/mirrorpond zsh/vendor-completions/_mirrorpond fish/vendor_completions.d/mirrorpond.fish; do
  grep -q sweep /usr/share/$file
done
grep -q '^==== aws-lc-sys .*aws-lc/LICENSE' /usr/share/doc/mirrorpond/licences/crates.txt
read -ra start < <(sed -n 's/^ExecStart=//p' /lib/systemd/system/mirrorpond.service)
[[ $(as_service "${start[@]}" 2>&1) == *"there is no config file"* ]]

as_service mirrorpond demo . >/dev/null
chmod 700 $home
before=$(fingerprint)

mkdir -p /run/systemd/system
dpkg --install ./*.deb
[[ $(asked) == "daemon-reload;try-restart mirrorpond.service" && $(fingerprint) == "$before" ]]

dpkg --remove mirrorpond
[[ $(asked) == *"stop mirrorpond.service;"*"disable mirrorpond.service;daemon-reload" ]]
[[ ! -e /usr/bin/mirrorpond && ! -e /usr/lib/mirrorpond && $(fingerprint) == "$before" ]]
dpkg --purge mirrorpond
[[ $(fingerprint) == "$before" ]]

dpkg --install ./*.deb
[[ $(asked) == daemon-reload && $(fingerprint) == "$before" ]]
[[ $(as_service mirrorpond query --format csv 'SELECT count(*) AS orders FROM orders') == $'orders\n2397' ]]

rmdir /run/systemd/system
cd $home
eval "$2"
grep -x User=mirrorpond /etc/systemd/system/multi-user.target.wants/mirrorpond.service

# As if that unit ran another copy of the program.
sed -i 's|/usr/lib/|/opt/|' /etc/systemd/system/mirrorpond.service
mkdir /run/systemd/system
dpkg --remove mirrorpond
[[ $(asked) == daemon-reload ]]
echo "the data outlived the package"
