#include "modules/python/rclone_package.h"

#include <sys/utsname.h>

#include "base/error.h"

namespace ingot {

void install_rclone_at(const fs::path& program, const Installers& installers) {
  utsname system{};
  uname(&system);
  if (std::string_view(system.machine) != "x86_64")
    throw Error("Ingot has rclone, which mounts buckets and moves files, only for x86-64 machines");
  const Map package{{"version", kRcloneVersion},
                    {"build", "h519d9b9_0"},
                    {"sha256", Strings{"62d4238a154f04d6c925a80912dc4c7622e7366c8395f6ed819466c99c778dd1"}}};
  const fs::path draft = cat(program, ".draft");
  fs::remove_all(draft);
  installers.install_runtime(Map{{"rclone", package}}, draft);
  run_checked({{"sync", draft / "bin/rclone"}});
  fs::rename(draft / "bin/rclone", program);
  fs::remove_all(draft);
}

}  // namespace ingot
