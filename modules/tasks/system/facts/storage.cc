// Facts about block devices and mounts.
#include <sys/statvfs.h>

#include <future>
#include <thread>

#include "modules/tasks/system/facts/facts.h"
#include "modules/tasks/system/mount_table.h"
#include "modules/tasks/system/node.h"

namespace ingot::tasks::system {
namespace {

Value text_or_null(const std::string& path) {
  const std::string text = peek(path);
  return text.empty() ? Value() : Value(text);
}

void append_to(Map& lists, const std::string& key, const std::string& item) {
  List items = lists[key].list();
  items.emplace_back(item);
  lists.set(key, std::move(items));
}

// By kind of name, then by device.
Map device_links(const Strings& disks) {
  Map links, masters;
  for (const char* kind : {"id", "uuid", "label"}) {
    Map names;
    const std::string folder = cat("/dev/disk/by-", kind, '/');
    for (const std::string& name : names_in(folder)) append_to(names, link_name(folder + name), name);
    links.set(cat(kind, 's'), names);
  }
  for (const std::string& disk : disks) {
    for (const std::string& part : names_in(cat("/sys/block/", disk, "/slaves"))) append_to(masters, part, disk);
  }
  links.set("masters", masters);
  return links;
}

std::string readable_size(int64_t bytes) {
  auto size = static_cast<double>(bytes);
  const char* unit = "Bytes";
  for (const char* larger : {"KB", "MB", "GB", "TB", "PB"}) {
    if (size < 1024) break;
    size /= 1024;
    unit = larger;
  }
  return cat(fixed(size, 2), ' ', unit);
}

// What a disk and a partition both have.
Map describe_volume(const std::string& folder, const std::string& name, const Map& links) {
  Map own_links;
  for (const auto& [kind, by_device] : links) own_links.set(kind, by_device[name].list());
  Strings holders;
  for (const std::string& holder : names_in(folder + "holders")) {
    if (holder.starts_with("dm-")) holders.push_back(peek(cat(folder, "holders/", holder, "/dm/name")));
  }
  const std::string sector = peek(folder + "queue/logical_block_size");
  const int64_t bytes = 512 * parse_integer(peek(folder + "size")).value_or(0);
  return {{"links", own_links},
          {"holders", holders},
          {"sectorsize", sector.empty() ? Value(512) : Value(sector)},
          {"sectors", bytes / std::max<int64_t>(parse_integer(sector).value_or(0), 512)},
          {"size", readable_size(bytes)}};
}

Value uuid_of(const std::string& name, const Map& links) {
  const List& uuids = links["uuids"][name].list();
  return uuids.empty() ? Value() : uuids[0];
}

Map describe_disk(const std::string& name, const Map& links) {
  const std::string folder = cat("/sys/block/", name, '/');
  Map disk = describe_volume(folder, name, links), partitions;
  bool has_device = false;
  for (const std::string& entry : names_in(folder)) {
    has_device |= entry == "device";
    if (!entry.starts_with(name)) continue;
    Map partition = describe_volume(cat(folder, entry, '/'), entry, links);
    partition.update({{"start", peek(cat(folder, entry, "/start"))}, {"uuid", uuid_of(entry, links)}});
    partitions.set(entry, partition);
  }
  for (const char* key : {"vendor", "model", "sas_address", "sas_device_handle", "serial"}) {
    const Value value = has_device ? text_or_null(cat(folder, "device/", key)) : Value();
    if (!value.is_null() || std::string_view(key) != "serial") disk.set(key, value);
  }
  for (const Value& id : links["ids"][name].list()) {
    if (id.text().starts_with("wwn-")) disk.set("wwn", id.text().substr(4));
  }
  const bool discards = peek(folder + "queue/discard_max_hw_bytes") != "0";
  disk.update({{"partitions", partitions},
               {"virtual", 1},  // Ansible says so of every disk
               {"removable", text_or_null(folder + "removable")},
               {"rotational", text_or_null(folder + "queue/rotational")},
               {"support_discard", discards ? text_or_null(folder + "queue/discard_granularity") : "0"},
               {"scheduler_mode", cut(cut(peek(folder + "queue/scheduler"), '[').second, ']').first}});
  return disk;
}

Map measure(const std::string& path) {
  struct statvfs space{};
  if (statvfs(path.c_str(), &space) != 0) return {};
  return {{"size_total", space.f_frsize * space.f_blocks},
          {"size_available", space.f_frsize * space.f_bavail},
          {"block_size", space.f_bsize},
          {"block_total", space.f_blocks},
          {"block_available", space.f_bavail},
          {"block_used", space.f_blocks - space.f_bavail},
          {"inode_total", space.f_files},
          {"inode_available", space.f_favail},
          {"inode_used", space.f_files - space.f_favail}};
}

// One with a server behind it is asked in a thread that can be left behind.
std::future<Map> start_measuring(const Mount& mount) {
  std::packaged_task<Map()> job([path = mount.path] { return measure(path); });
  std::future<Map> answer = job.get_future();
  if (is_among(mount.type, "ext2 ext3 ext4 xfs btrfs vfat squashfs erofs iso9660")) {
    job();
  } else {
    std::thread(std::move(job)).detach();
  }
  return answer;
}

List describe_mounts(std::chrono::seconds patience, const Map& links) {
  std::vector<Mount> mounts = mount_table();
  std::erase_if(mounts, [](const Mount& mount) {
    return mount.type == "none" || (!mount.device.starts_with('/') && !mount.device.contains(":/"));
  });
  std::vector<std::future<Map>> sizes;
  for (const Mount& mount : mounts) sizes.push_back(start_measuring(mount));
  const auto deadline = std::chrono::steady_clock::now() + patience;
  List described;
  for (const Mount& mount : mounts) {
    const std::string mapped = mount.device.starts_with("/dev/") ? link_name(mount.device) : "";
    const Value uuid = uuid_of(mapped.empty() ? fs::path(mount.device).filename().native() : mapped, links);
    Map entry = {{"mount", mount.path},
                 {"device", mount.device},
                 {"fstype", mount.type},
                 {"options", mount.options + (mount.bound() ? ",bind" : "")},
                 {"dump", 0},
                 {"passno", 0},
                 {"uuid", uuid.is_null() ? "N/A" : uuid}};
    std::future<Map>& size = sizes[described.size()];
    const bool answered = size.wait_until(deadline) == std::future_status::ready;
    entry.update(answered ? size.get() : Map{{"note", "Could not get extra information due to timeout"}});
    described.emplace_back(std::move(entry));
  }
  return described;
}

}  // namespace

void gather_storage(const Task& task, Map& facts) {
  const Strings disks = names_in("/sys/block");
  const Map links = device_links(disks);
  Map devices;
  for (const std::string& name : disks) devices.set(name, describe_disk(name, links));
  facts.update({{"devices", devices},
                {"device_links", links},
                {"mounts", describe_mounts(std::chrono::seconds(task["gather_timeout"].integer()), links)}});
}

}  // namespace ingot::tasks::system
