// The sandbox folder: where everything lies in it, its locks, and the record of each container.
//
//   lock                 every lock, as a byte range, so that none has to be removed
//   containers/ID.json   written before anything else of the container, and removed after
//   containers/ID.d/     its disk, keys and console log
//   shared/              the network, proxy and image, which go with the last container
//   storage/NAME/        folders that all the containers see, and that outlive them
#pragma once

#include <map>
#include <vector>

#include "base/files.h"

namespace ingot::containers {

enum class Stage { creating, complete, destroying };

struct Record {
  std::string id;
  std::string hostname;
  std::map<std::string, std::string> tags;
  uint32_t slot = 0;
  Stage stage = Stage::creating;
};

class Store {
 public:
  explicit Store(fs::path folder) : folder_(std::move(folder)) {}

  bool exists() const { return fs::exists(folder_ / "lock"); }
  void make() const;

  // A lock ends with its descriptor. The container's comes first; the other two are never held together.
  Descriptor lock_container(const std::string& id) const;
  Descriptor lock_images() const;
  // Covers the network, the proxy, and adding or removing a record.
  Descriptor lock_shared() const;

  std::optional<Record> find(const std::string& id) const;
  // In order of id.
  std::vector<Record> records() const;
  void save(const Record& record) const;
  void forget(const std::string& id) const;
  uint32_t free_slot() const;

  fs::path containers() const { return folder_ / "containers"; }
  fs::path container(const std::string& id) const { return containers() / (id + ".d"); }
  fs::path shared() const { return folder_ / "shared"; }
  fs::path storage() const { return folder_ / "storage"; }
  fs::path network() const { return shared() / "network.json"; }
  fs::path proxy() const { return shared() / "proxy"; }
  fs::path images() const { return shared() / "images"; }

 private:
  fs::path record_file(const std::string& id) const { return containers() / (id + ".json"); }
  Descriptor lock_byte(off_t offset) const;

  fs::path folder_;
};

}  // namespace ingot::containers
