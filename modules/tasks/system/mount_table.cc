#include "modules/tasks/system/mount_table.h"

#include <algorithm>
#include <map>

#include "modules/tasks/system/node.h"

namespace ingot::tasks::system {

std::string without_octal_escapes(std::string field) {
  for (size_t at = 0; (at = field.find('\\', at)) != std::string::npos && at + 3 < field.size(); ++at) {
    field.replace(at, 4, 1, static_cast<char>(std::strtol(field.substr(at + 1, 3).c_str(), nullptr, 8)));
  }
  return field;
}

std::vector<Mount> mount_table() {
  std::map<std::string, std::string> roots;
  for (const std::string& line : lines(peek("/proc/self/mountinfo"))) {
    if (const Strings fields = split(line, ' '); fields.size() > 4) roots[fields[4]] = fields[3];
  }
  std::vector<Mount> mounts;
  std::map<std::string, size_t> places;
  for (const std::string& line : lines(peek("/proc/self/mounts"))) {
    const Strings fields = split(line, ' ');
    if (fields.size() < 4) continue;
    const size_t place = places.try_emplace(fields[1], mounts.size()).first->second;
    mounts.resize(places.size());
    mounts[place] = {without_octal_escapes(fields[0]), without_octal_escapes(fields[1]), fields[2],
                     without_octal_escapes(fields[3]), without_octal_escapes(roots[fields[1]])};
  }
  return mounts;
}

}  // namespace ingot::tasks::system
