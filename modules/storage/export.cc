// The `export` module: a folder that the kernel's NFS server offers to some addresses, and to no others.
#include <arpa/inet.h>

#include <algorithm>

#include "base/hash.h"
#include "modules/storage/storage.h"
#include "modules/storage/tools.h"
#include "modules/tasks/files/place.h"
#include "modules/tasks/system/mount_table.h"
#include "modules/tasks/system/node.h"

namespace ingot {
namespace storage {
namespace {

using namespace tasks::system;

constexpr const char* kServer = "nfs-server.service";
constexpr std::string_view kHeading = "# Written by Ingot for ";

fs::path file_for(const std::string& path) {
  return cat("/etc/exports.d/ingot-", sha256(path).substr(0, 12), ".exports");
}

// exports(5) takes any byte as three octal digits.
std::string escaped(std::string_view path) {
  std::string text;
  for (const unsigned char c : path) {
    const bool is_plain = std::isalnum(c) || std::string_view("/._-").contains(c);
    text += is_plain ? std::string(1, c) : cat('\\', c >> 6, (c >> 3) & 7, c & 7);
  }
  return text;
}

Strings wanted_clients(const Request& request) {
  Strings clients = request.args["absent"].boolean() ? Strings() : request.args["clients"].texts();
  // The addresses are the nodes' own word, and `*` would be the world.
  for (const std::string& client : clients) {
    if (in_addr address{}; inet_pton(AF_INET, client.c_str(), &address) != 1)
      throw Error(cat('`', printable(client), "` is not a node's address"));
  }
  return clients;
}

// A line without clients would export to all, so with none there is no file.
std::optional<std::string> wanted_text(const Request& request) {
  const std::string options =
      cat("(rw,sync,no_subtree_check,", request.args["root_squash"].boolean() ? "" : "no_", "root_squash)\n");
  std::string text;
  for (const std::string& client : wanted_clients(request))
    text += cat(escaped(request.args["path"].text()), ' ', client, options);
  if (text.empty()) return std::nullopt;
  return cat(kHeading, request.args["project"].text(), '\n', text);
}

// Those that the server has been told of.
Strings current_clients(const std::string& path) {
  Strings clients;
  const std::string real = fs::weakly_canonical(path);
  for (const std::string& line : lines(peek("/var/lib/nfs/etab"))) {
    const auto [folder, client] = cut(line, '\t');
    if (without_octal_escapes(folder) == real) clients.push_back(cut(client, '(').first);
  }
  return clients;
}

Diff inspect(const Request& request) {
  const std::string& path = request.args["path"].text();
  const bool absent = request.args["absent"].boolean();
  if (!absent) require_system(request, "exporting a folder");
  const std::optional<std::string> found = read_file_if_present(file_for(path)), wanted = wanted_text(request);
  if (found && found->starts_with(kHeading))
    refuse_other_project(request, lines(*found)[0].substr(kHeading.size()), path);

  Diff diff;
  if (!absent && !tasks::Place(path, true).is_folder()) diff.changes.push_back(cat("there is no folder ", path));
  const Strings clients = wanted_clients(request);
  const Strings current = found || wanted ? current_clients(path) : Strings();
  Strings dropped, lacking;
  for (const std::string& client : current) {
    if (found && found->contains(cat(' ', client, '(')) && !std::ranges::contains(clients, client))
      dropped.push_back(client);
  }
  for (const std::string& client : clients) {
    if (!std::ranges::contains(current, client)) lacking.push_back(client);
  }
  diff.found.set("dropped", dropped);
  if (!lacking.empty()) diff.changes.push_back(cat(path, " is not exported to ", join_some(lacking, 3)));
  if (!dropped.empty()) diff.changes.push_back(cat(path, " is still exported to ", join_some(dropped, 3)));
  if (diff.changes.empty() && found != wanted) diff.changes.push_back(cat(file_for(path), " is not as wanted"));
  if (!wanted) return diff;
  note_missing({{"exportfs", "nfs-kernel-server", "nfs-utils"}}, diff);
  if (diff.changes.empty() &&
      (unit_property(kServer, "ActiveState") != "active" || unit_property(kServer, "UnitFileState") != "enabled"))
    diff.changes.emplace_back("the NFS server is stopped, or would not start at boot");
  return diff;
}

void apply(const Request& request, const Diff&) {
  const std::string& path = request.args["path"].text();
  if (!request.args["absent"].boolean()) {
    tasks::Place(path, true).make_folders();
    open_to_users(path);
  }
  const std::optional<std::string> wanted = wanted_text(request);
  const bool was_exported = fs::exists(file_for(path));
  if (!wanted && !was_exported) return;
  // Emptied before it is removed, so that a run that is cut off in between still finds something to do.
  write_file(file_for(path), wanted.value_or(""));
  if (wanted && run({{"systemctl", "enable", "--now", kServer}}).status != 0) {
    throw Error("the NFS server does not start", read_file("/proc/filesystems").contains("nfsd")
                                                     ? cat("`journalctl -u ", kServer, "` on the node tells why")
                                                     : "the node's kernel has none; choose another `host`");
  }
  // It also complains of other people's exports, so the second look judges.
  if (const Outcome outcome = run_tool({"exportfs", "-r"}); outcome.status != 0 && outcome.err.contains(path))
    throw Error(cat("cannot export ", path, ": ", last_lines(outcome.err, 2)));
  if (!wanted) fs::remove(file_for(path));
}

}  // namespace
}  // namespace storage

const Module kExportModule{storage::inspect, storage::apply};

Value probe_export_users(const Request& request) {
  Strings users;
  for (const std::string& folder : tasks::system::paths_matching("/proc/fs/nfsd/clients/*")) {
    if (!tasks::system::peek(folder + "/states").contains("type: open")) continue;
    for (const std::string& client : request.args["clients"].texts()) {
      if (tasks::system::peek(folder + "/info").contains(cat("address: \"", client, ':')))
        users.push_back("files that are open on " + client);
    }
  }
  return users;
}

}  // namespace ingot
