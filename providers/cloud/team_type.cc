// The team's keys on a cloud's machine, after its first boot. A key goes only once a login has proven one that stays.
#include <algorithm>

#include "base/regex.h"
#include "providers/cloud/node_login.h"
#include "providers/playbook/bundled_playbook.h"

namespace ingot {
namespace {

class TeamType : public ResourceType {
 public:
  explicit TeamType(const Services& services) : services_(services) {}

  const Schema& schema() const override {
    static const Schema kSchema{.type = std::string(kTeamType),
                                .role = Schema::Role::layer,
                                .inputs = {{.name = "keys", .list = true, .internal = true}}};
    return kSchema;
  }

  std::vector<Reading> read(std::span<const Call> calls) override { return std::vector<Reading>(calls.size()); }

  Preview preview(const Call& call) override {
    Preview preview{.beside = true};
    if (!call.hosts[0]["id"].known()) return preview;
    if (!playbook(call, false).plan().empty()) preview.differences.emplace_back("a key of the team is missing");
    if (!playbook(call, true).plan().empty()) {
      staying_key(call);
      preview.differences.emplace_back("a key is no longer the team's");
    }
    return preview;
  }

  Map create(const Call& call) override {
    playbook(call, false).run({}, [] {}, services_.stop);
    if (playbook(call, true).plan().empty()) return {};
    prove_login(call);
    playbook(call, true).run({}, [] {}, services_.stop);
    return {};
  }

  Map update(const Call& call) override { return create(call); }
  // With no team, the keys that are there are the only way in.
  void destroy(const Call&) override {}

 private:
  BundledPlaybook playbook(const Call& call, bool removes) const {
    const Value& host = call.hosts.at(0);
    Strings staying;
    for (const std::string& line : call.inputs["keys"].texts()) staying.push_back(Regex::escape(words(line).at(1)));
    return {"team.yml",
            host["name"].text(),
            services_.nodes.session(call.deployment, host),
            {{"removes", removes},
             {"login", host["ssh"]["user"]},
             {"team_keys", join(call.inputs["keys"].texts(), "\n")},
             {"former_keys", cat("^(?!.* (", join(staying, "|"), ") ).* ", kKeyMark, R"(\S*$)")}}};
  }

  static std::pair<std::string, fs::path> staying_key(const Call& call) {
    for (const auto& own : own_keys(call.deployment, call.hosts[0]["ssh"])) {
      if (lists_key(call.inputs["keys"].texts(), own.first)) return own;
    }
    throw InvalidInput("none of your SSH keys is under `team`, so removing the others could lock you out",
                       "add your public key, or load a key of the team into ssh-agent");
  }

  void prove_login(const Call& call) const {
    const TemporaryFolder folder;
    auto [key, file] = staying_key(call);
    if (file.empty()) write_file(file = folder.path() / "key.pub", key + '\n', 0600, Durability::cached);
    Map host = call.hosts[0].map(), ssh = host["ssh"].map();
    ssh.set("key", file.string());
    host.set("ssh", ssh);
    services_.nodes.session(call.deployment, host).access().connect();
  }

  const Services& services_;
};

}  // namespace

void add_team_type(Catalog& catalog, const Services& services) { catalog.add(std::make_unique<TeamType>(services)); }

}  // namespace ingot
