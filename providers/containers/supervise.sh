#!/bin/bash
# Runs one container until it powers off. Starts in the container's folder, in a mount namespace of its own.
# Arguments: DOWNLOADS BRIDGE LINK ADDRESS/PREFIX MAC CGROUP...
set -euo pipefail
downloads=$1 bridge=$2 link=$3 address=$4 mac=$5
cgroups=("${@:6}")
readonly reboot_status=133

# What systemd-nspawn keeps here then goes with the namespace, even after a kill.
mkdir -p /run/systemd
mount -t tmpfs -o mode=755 tmpfs /run/systemd
mkdir -p root
touch /run/systemd/netns
# Relative paths, because a comma or colon in the folder's name would be read as syntax.
mount -t overlay -o lowerdir=disk/image,upperdir=disk/upper,workdir=disk/work,index=off overlay root
mkdir /run/systemd/downloads
mount --bind "$downloads" /run/systemd/downloads
# What sandboxes share as storage; see Store::storage().
mkdir -p -m 700 ../../storage
mkdir /run/systemd/storage
mount --bind ../../storage /run/systemd/storage

connect() {
  unshare --net=/run/systemd/netns true
  ip -batch - <<END
link add $link type veth peer name eth0 address $mac netns /run/systemd/netns
link set $link addrgenmode none
link set $link master $bridge up
END
  nsenter --net=/run/systemd/netns ip -batch - <<END
link set lo up
link set eth0 addrgenmode none
address add $address dev eth0
link set eth0 up
END
  # An ARP request sent before the link existed would be repeated only after a second.
  ip neighbour replace "${address%/*}" lladdr "$mac" dev "$bridge" nud stale
}

disconnect() {
  ip link delete "$link" || true
  umount /run/systemd/netns
}

boot() (
  for cgroup in "${cgroups[@]}"; do
    mkdir "$cgroup" && echo "$BASHPID" >"$cgroup/cgroup.procs" || exit
  done
  # /tmp is on the disk, as on a cloud's image: installers unpack gigabytes there.
  SYSTEMD_NSPAWN_TMPFS_TMP=0 SYSTEMD_NSPAWN_LOCK=0 exec systemd-nspawn --quiet --boot --directory=root \
    --machine="$link" --register=no --keep-unit --settings=no --console=read-only \
    --link-journal=no --resolv-conf=off --timezone=off --capability=CAP_NET_ADMIN --drop-capability=CAP_LINUX_IMMUTABLE \
    --network-namespace-path=/run/systemd/netns --bind=/run/systemd/downloads:/var/cache/ingot \
    --bind=/run/systemd/storage:/var/lib/ingot-sandboxes --tmpfs=/dev/shm:mode=1777,size=50%,nosuid,nodev
)

# Under cgroup v2 the guest can use only the controllers that are handed down to it.
for cgroup in "${cgroups[@]}"; do
  [[ -e ${cgroup%/*}/cgroup.controllers ]] || continue
  read -ra controllers <"${cgroup%/*}/cgroup.controllers" || true
  for controller in "${controllers[@]}"; do
    echo "+$controller" >"${cgroup%/*}/cgroup.subtree_control" || true
  done
done

status=$reboot_status
while ((status == reboot_status)) && [[ -e wanted ]]; do
  connect
  boot && status=0 || status=$?
  disconnect
  find "${cgroups[@]}" -depth -type d -delete
done
