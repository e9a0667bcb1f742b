#include "engine/config/team.h"

#include "base/encoding.h"
#include "engine/config/compiler.h"

namespace ingot {
namespace {

bool starts_like_key(std::string_view text) {
  const Strings parts = words(text);
  return parts.size() > 1 &&
         (parts[0].starts_with("ssh-") || parts[0].starts_with("ecdsa-") || parts[0].starts_with("sk-"));
}

// The key's bytes are fields with their lengths in front, and the first is its type. So a cut-off paste shows.
bool is_whole(const std::string& type, std::string_view bytes) {
  Strings fields;
  while (bytes.size() >= 4) {
    size_t length = 0;
    for (char byte : bytes.substr(0, 4)) length = length << 8 | static_cast<unsigned char>(byte);
    if (length > bytes.size() - 4) return false;
    fields.emplace_back(bytes.substr(4, length));
    bytes.remove_prefix(4 + length);
  }
  return bytes.empty() && fields.size() > 1 && fields[0] == type;
}

std::string public_key(const std::string& line, const std::string& where) {
  const Strings parts = words(line);
  if (!starts_like_key(line))
    throw Error(cat(where, " is not an OpenSSH public key"), "it is one line, such as `ssh-ed25519 AAAA… comment`");
  const std::optional<std::string> bytes = from_base64(parts[1]);
  if (!bytes || !is_whole(parts[0], *bytes))
    throw Error(cat(where, " is cut off or damaged"), "copy the whole line again");
  return cat(parts[0], ' ', to_base64(*bytes));
}

Strings keys_in(const std::string& entry, Documents& documents) {
  const bool literal = starts_like_key(entry) || entry.contains('\n');
  const std::string text = literal ? entry : documents.read_text(resolve_path(entry, documents.folder())).text;
  if (text.contains("PRIVATE KEY"))
    throw Error(cat(literal ? "this" : entry, " is a private key"), "give the public one, which ends in .pub");
  Strings keys;
  size_t number = 0;
  for (const std::string& line : lines(text)) {
    ++number;
    if (trim(line).empty() || trim(line).starts_with('#')) continue;
    keys.push_back(public_key(line, literal ? "this key" : cat("line ", number, " of ", entry)));
  }
  if (keys.empty()) throw Error(cat(entry, " holds no key"));
  return keys;
}

}  // namespace

std::vector<TeamKey> read_person(const std::string& name, Location at, const YamlNode& body, const Scope& variables,
                                 Project& project) {
  Keys keys(&body, "a person", project.problems);
  Compiler compiler(variables, project.problems);
  const YamlNode *ssh_keys = keys.take("ssh_keys"), *sudo = keys.take("sudo");
  keys.refuse({"groups"});
  keys.finish();
  if (compiler.constant(sudo, {.name = "sudo", .type = Field::Type::boolean}) == Value(false)) {
    project.problems.add(sudo->at, "this version of Ingot cannot keep a person from sudo",
                         "every key under `team` opens the node's own login, which has it");
  }
  if (!ssh_keys) project.problems.add(at, cat('`', name, "` has no `ssh_keys`"), "list public keys, or their files");

  std::vector<TeamKey> found;
  for (const YamlNode* item : items_of(ssh_keys)) {
    const Value entries = compiler.constant(item, {.name = "ssh_keys", .list = true});
    if (!entries.known()) continue;
    project.problems.attempt(item->at, [&] {
      for (const std::string& entry : entries.texts()) {
        for (std::string& key : keys_in(entry, project.documents)) found.push_back({name, std::move(key)});
      }
    });
  }
  return found;
}

}  // namespace ingot
