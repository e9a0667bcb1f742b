#!/bin/bash
# Turns a sandbox that has a kernel installed into ./disk, ./vmlinuz and ./initrd.img.
# Arguments: the command that logs in to the sandbox.
set -euo pipefail
mkdir root
# tar ends with 1 if a file changes under it, as the journal may.
{ "$@" sudo tar --create --numeric-owner --one-file-system --warning=no-file-changed --directory=/ . || (($? == 1)); } |
  tar --extract --numeric-owner --directory=root
mv root/boot/vmlinuz-* vmlinuz
mv root/boot/initrd.img-* initrd.img

rm root/etc/apt/apt.conf.d/90ingot-proxy root/etc/systemd/system.conf.d/ingot-proxy.conf
: >root/etc/environment
printf '127.0.0.1 localhost\n10.0.2.15 node1\n' >root/etc/hosts
echo '/dev/vda / ext4 defaults 0 0' >root/etc/fstab
printf '[Match]\nName=eth0\n[Network]\nAddress=10.0.2.15/24\nGateway=10.0.2.2\n' >root/etc/systemd/network/eth0.network
systemctl --quiet --root=root enable systemd-networkd.service
systemctl --quiet --root=root mask systemd-networkd-wait-online.service serial-getty@.service getty@.service
mkfs.ext4 -q -d root disk 2G
rm -r root
