// A bucket as a folder: rclone from conda-forge serves it through FUSE, with the credentials that the machine has.
#include <unistd.h>

#include "base/error.h"
#include "base/wait.h"
#include "modules/python/rclone_package.h"
#include "modules/storage/mount_source.h"
#include "modules/storage/storage.h"

namespace ingot {
namespace storage {
namespace {

using namespace std::chrono_literals;

fs::path rclone() { return kProgramFolder / "rclone"; }
fs::path version_file() { return kProgramFolder / "rclone.version"; }

Diff inspect_rclone(const Request&) { return {has_rclone() ? Strings() : Strings{"the node lacks rclone"}}; }

void install_rclone(const Request& request, const Diff&) {
  request.progress(cat("installing rclone ", kRcloneVersion));
  install_rclone_at(rclone(),
                    Installers(request.args["micromamba"].text(), request.folders.cache, request.args["index"]));
  write_file(version_file(), kRcloneVersion);
}

Strings rclone_command(const Value& mount, const Strings& arguments) {
  const std::string& endpoint = mount["endpoint"].text();
  Strings argv = {rclone(),
                  "--config=",
                  endpoint.empty() ? "--s3-provider=AWS" : "--s3-provider=Other",
                  "--s3-env-auth",
                  "--s3-no-check-bucket",
                  "--s3-region=" + mount["region"].text()};
  if (!endpoint.empty()) argv.push_back("--s3-endpoint=" + endpoint);
  argv.append_range(arguments);
  return argv;
}

// rclone would mount a bucket that it cannot read. A role that was just given access takes a while to have it.
void require_access(const Value& mount, const std::string& remote) {
  const Command look{
      .argv = rclone_command(mount, {"lsf", "--retries=1", "--low-level-retries=2", remote + "/.ingot/"}),
      .timeout = 40s};
  Outcome outcome;
  wait_until(40s, [&] { return !(outcome = run(look)).err.contains("AccessDenied"); });
  if (outcome.status == 0 && !outcome.timed_out) return;
  throw Error(cat("cannot list the bucket ", mount["source"].text(), ": ",
                  outcome.timed_out ? "no answer" : last_lines(outcome.err, 1)),
              "the node needs a way to S3, and an instance role that may use the bucket");
}

void attach(const Value& mount, const MountPoint& point) {
  const std::string remote = ":s3:" + mount["source"].text();
  if (!fs::exists("/dev/fuse")) throw Error("a bucket is mounted through FUSE, and the node has no /dev/fuse");
  require_access(mount, remote);
  // Every user can use the machine's role, so the files' modes could protect nothing.
  const Strings arguments =
      rclone_command(mount, {"mount", remote, point.path(), "--allow-other", "--umask=0", "--dir-cache-time=30s",
                             "--s3-directory-markers", "--use-server-modtime", "--vfs-cache-mode=writes",
                             "--vfs-write-back=0s", "--vfs-cache-max-size=10G", "--cache-dir", point.cache()});
  std::vector<char*> argv;
  for (const std::string& argument : arguments) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);
  execv(argv[0], argv.data());
  throw system_error(cat("cannot run ", rclone()));
}

}  // namespace

const MountSource kBucketSource{[](const Value&) { return std::vector<Tool>{{"fusermount3", "fuse3", "fuse3"}}; },
                                attach};

bool has_rclone() { return fs::exists(rclone()) && read_file_if_present(version_file()) == kRcloneVersion; }

size_t pending_uploads(const fs::path& cache) {
  size_t pending = 0;
  std::error_code absent;
  for (const auto& entry : fs::recursive_directory_iterator(cache / "vfsMeta", absent)) {
    if (entry.is_regular_file(absent)) pending += read_file_if_present(entry).value_or("").contains("\"Dirty\": true");
  }
  return pending;
}

}  // namespace storage

const Module kRcloneModule{storage::inspect_rclone, storage::install_rclone};

}  // namespace ingot
