// `aws.shared`: an EFS file system. Its mount targets are a piece of their own, which goes with the network.
#include <algorithm>

#include "base/json.h"
#include "base/parallel.h"
#include "base/regex.h"
#include "providers/aws/settings.h"
#include "providers/aws/storage/efs.h"
#include "providers/aws/storage/storage_type.h"
#include "providers/cloud/lag.h"
#include "providers/cloud/memo.h"

namespace ingot::aws {
namespace {

constexpr const char* kType = "aws.shared";
constexpr const char* kNever = "never";
constexpr const char* kUsualColdAfter = "30d";
// As AWS recommends.
constexpr const char* kMountOptions = "vers=4.1,rsize=1048576,wsize=1048576,timeo=600,retrans=2,noresvport";
constexpr std::chrono::seconds kLimit{600};

Value normalize_cold_after(const Value& value) {
  constexpr int64_t kDays[] = {1, 7, 14, 30, 60, 90, 180, 270, 365};
  static const Regex kForm("(\\d{1,3}) *(d|days?)?");
  const std::string text = lower(trim(value.text()));
  if (text == kNever || text == "false" || text == "none") return kNever;
  if (kForm.full_match(text) && std::ranges::contains(kDays, std::stoll(text))) return cat(std::stoll(text), 'd');
  throw Error(cat("`cold_after` cannot be `", printable(value.text()), '`'),
              "EFS takes 1d, 7d, 14d, 30d, 60d, 90d, 180d, 270d, 365d or never");
}

Value normalize_id(const Value& value) {
  std::string id = lower(trim(value.text()));
  if (!Regex("fs-[0-9a-f]{8,40}").full_match(id))
    throw Error(cat('`', printable(value.text()), "` is not the id of a file system, such as fs-0123456789abcdef0"));
  return id;
}

Map tags_on(const Value& file_system) { return tags_in(file_system["Tags"].list()); }
std::string token_of(const Call& call) { return "ingot-" + call.key; }
std::string lifecycle_path(const std::string& id) { return efs_path("file-systems/", id + "/lifecycle-configuration"); }

List lifecycle_of(Client& client, const std::string& id) {
  return client.efs({.path = lifecycle_path(id)})["LifecyclePolicies"].list();
}

// AFTER_30_DAYS is 30d.
std::string cold_after_in(const List& policies) {
  for (const Value& policy : policies) {
    if (policy["TransitionToIA"].is_text()) return split(policy["TransitionToIA"].text(), '_').at(1) + 'd';
  }
  return kNever;
}

// One that was imported keeps its own rule until the file gives one.
std::string wanted_cold_after(const Call& call, const Map& tags, const List& policies) {
  const Value& wanted = call.inputs["cold_after"];
  return wanted.is_text() ? wanted.text() : is_imported(tags) ? cold_after_in(policies) : kUsualColdAfter;
}

// A file moves back when it is read, since training reads the same files in every epoch.
List with_cold_after(List policies, const std::string& after) {
  if (after == kNever) return {};
  if (policies.empty()) policies.push_back(Map{{"TransitionToPrimaryStorageClass", "AFTER_1_ACCESS"}});
  std::erase_if(policies, [](const Value& policy) { return policy["TransitionToIA"].is_text(); });
  const int64_t days = std::stoll(after);
  policies.push_back(Map{{"TransitionToIA", cat("AFTER_", days, days == 1 ? "_DAY" : "_DAYS")}});
  return policies;
}

// Afresh. Null proves that there is none.
Value find_file_system(Client& client, const Call& call) {
  const Value& id = call.outputs["id"];
  if (id.is_null() && call.outputs[kAttempted].is_null()) return {};
  const Map query = id.is_text() ? Map{{"FileSystemId", id}} : Map{{"CreationToken", token_of(call)}};
  return look_past_lag(call.outputs[id.is_text() ? "created" : kAttempted],
                       [&] { return first_of(list_file_systems(client, query)); });
}

// The group's own firewall admits fewer than the one that all the project's nodes share.
Value sources_of(const NodeOutline& node) {
  const Value own = link_to(cat("aws.", node.group, ".firewall"), "id");
  const Value& groups = node.inputs["security_groups"];
  return std::ranges::contains(groups.list(), own) ? Value(List{own}) : groups;
}

Piece mount_targets(const StorageOutline& storage, std::span<const NodeOutline> users) {
  List subnets, sources;
  for (size_t i = 0; i < users.size(); ++i) {
    const NodeOutline& user = users[i];
    if (i > 0 && user.group == users[i - 1].group) continue;
    if (user.inputs["vpc"] != users[0].inputs["vpc"]) {
      throw storage.fault("", cat("the groups `", users[0].group, "` and `", user.group, "` are in different networks"),
                          "a file system can be mounted in one network only");
    }
    if (!std::ranges::contains(subnets, user.inputs["subnets"])) subnets.push_back(user.inputs["subnets"]);
    sources.push_back(sources_of(user));
  }
  Map inputs = common_inputs(storage);
  inputs.update({{"file_system", link_to(storage.address(), "id")},
                 {"vpc", users[0].inputs["vpc"]},
                 {"subnets", subnets},
                 {"sources", sources}});
  return {storage.address() + ".targets", kMountTargetsType, inputs};
}

class FileSystemType : public StorageType, public StorageLayouts {
 public:
  FileSystemType()
      : StorageType({.type = kType,
                     .inputs = {{.name = "cold_after", .internal = true}},
                     .outputs = {{"arn", "for policies", true}},
                     .holds_data = "the files in it",
                     .section = Schema::Section::storage}) {}

  const std::vector<Field>& keys() const override {
    static const std::vector<Field> kKeys = {
        {.name = "cold_after",
         .doc = "when a file that nobody reads moves to cheaper storage; 30d unless set",
         .normalize = normalize_cold_after},
        {.name = "id", .doc = "an existing file system, which Ingot only mounts", .normalize = normalize_id}};
    return kKeys;
  }

  StorageLayout lay_out(const StorageOutline& storage, std::span<const NodeOutline> users,
                        std::span<const NodeOutline>) const override {
    require_nearby(storage, users);
    const bool is_own = storage.settings["id"].is_null();
    Map inputs = common_inputs(storage);
    inputs.set("cold_after", storage.settings["cold_after"]);
    StorageLayout layout{{is_own ? Piece{storage.address(), kType, inputs} : existing_storage(storage)}};
    if (users.empty()) return layout;
    layout.pieces.push_back(mount_targets(storage, users));
    layout.mounts.assign(users.size(), {{"kind", "nfs"},
                                        {"path", storage.mount},
                                        {"servers", link_to(layout.pieces.back().address, "addresses")},
                                        {"source", "/"},
                                        {"options", kMountOptions},
                                        {"opens", is_own}});
    return layout;
  }

  Map create(const Call& call) override {
    Client& client = enter(call);
    if (const Value found = find_file_system(client, call); !found.is_null()) return finish(client, call, found);
    note_attempt(call, {{"id", {}}, {"created", epoch_seconds()}});
    const Map body = {{"CreationToken", token_of(call)},
                      {"Encrypted", true},
                      {"PerformanceMode", "generalPurpose"},
                      {"ThroughputMode", "elastic"},
                      {"Tags", tag_list(wanted_tags(call))}};
    Value made;
    unless_code({"FileSystemAlreadyExists"}, [&] {
      made = client.efs({.method = "POST", .path = efs_path("file-systems"), .body = to_json(body)});
    });
    if (made.is_null()) made = find_file_system(client, call);
    if (made.is_null()) throw Error("AWS has made its file system, but does not list it", "apply again");
    call.note({{"id", made["FileSystemId"]}, {"created", epoch_seconds()}});
    return finish(client, call, made);
  }

  Map update(const Call& call) override {
    Client& client = enter(call);
    const Value found = find_file_system(client, call);
    if (found.is_null()) throw Error("its file system was deleted meanwhile", "plan again");
    return finish(client, call, found);
  }

  void destroy(const Call& call) override {
    Client& client = enter(call);
    const Value found = find_file_system(client, call);
    if (found.is_null()) return;
    const std::string& id = found["FileSystemId"].text();
    require_owner(tags_on(found), call, id);
    wait_for(id + " to be deleted", kLimit, [&] {
      if (list_file_systems(client, {{"FileSystemId", id}}).empty()) return true;
      try {
        unless_code({"FileSystemNotFound", "IncorrectFileSystemLifeCycleState"},
                    [&] { client.efs({.method = "DELETE", .path = efs_path("file-systems/", id)}); });
      } catch (const ApiError& error) {
        if (error.code != "FileSystemInUse") throw;
        if (std::ranges::all_of(list_mount_targets(client, id), is_leaving)) return false;
        throw Error(cat(id, " has mount targets that are not Ingot's, so others may be using it"),
                    "delete those, and run this again");
      }
      return list_file_systems(client, {{"FileSystemId", id}}).empty();
    });
  }

  std::vector<TaggedObject> tagged(const Deployment& deployment, const Place& place) override {
    std::vector<TaggedObject> objects;
    for (const Value& found : all_at(client_at(place))) {
      const Value& id = found["FileSystemId"];
      if (const Map tags = tags_on(found); is_namesake(tags, deployment))
        objects.push_back(tagged_object(tags, id.text(), place_inputs(place), {{"id", id}}));
    }
    return objects;
  }

 private:
  List all_at(Client& client) {
    return surveys_
        .get(cat(client.place().region, ' ', client.place().profile), [&] { return list_file_systems(client); })
        .list();
  }

  Map finish(Client& client, const Call& call, Value found) const {
    const std::string id = found["FileSystemId"].text();
    const TagChanges tags = tag_changes(call, tags_on(found), id);
    wait_for(id + " to be available", kLimit, [&] {
      auto state = [&] { return found["LifeCycleState"].text(); };
      if (state() == "available") return true;
      if (const Value now = first_of(list_file_systems(client, {{"FileSystemId", id}})); !now.is_null()) found = now;
      if (state() == "error") throw Error(cat("AWS reports that ", id, " has failed"));
      return state() == "available";
    });
    retry_while({"FileSystemNotFound", "IncorrectFileSystemLifeCycleState"}, listing_lag(), [&] {
      const std::string tags_path = efs_path("resource-tags/", id);
      if (!tags.added.empty())
        client.efs({.method = "POST", .path = tags_path, .body = to_json(Map{{"Tags", tag_list(tags.added)}})});
      for (const std::string& key : tags.removed)
        client.efs({.method = "DELETE", .path = tags_path, .query = {{"tagKeys", key}}});
      const List policies = lifecycle_of(client, id);
      const std::string wanted = wanted_cold_after(call, tags_on(found), policies);
      if (wanted == cold_after_in(policies)) return;
      const Map body = {{"LifecyclePolicies", with_cold_after(policies, wanted)}};
      client.efs({.method = "PUT", .path = lifecycle_path(id), .body = to_json(body)});
    });
    Map outputs = common_outputs(call, id);
    outputs.set("arn", found["FileSystemArn"]);
    return outputs;
  }

  Reading read_one(Client& client, const Call& call, const List& all) {
    const auto listed =
        std::ranges::find(all, call.outputs["id"], [](const Value& one) { return one["FileSystemId"]; });
    const Value found = listed == all.end() ? find_file_system(client, call) : *listed;
    if (found.is_null()) return {.exists = false};
    List policies;
    if (found["LifeCycleState"].text() != "creating") policies = lifecycle_of(client, found["FileSystemId"].text());
    remember(call, Map{{"tags", tags_on(found)}, {"policies", policies}});
    return {.outputs = {{"id", found["FileSystemId"]}, {"arn", found["FileSystemArn"]}}};
  }

  std::vector<Reading> read_at(Client& client, std::span<const Call> calls) override {
    const List all = all_at(client);
    std::vector<Reading> readings(calls.size());
    parallel_for(calls.size(), calls.size(), [&](size_t i) { readings[i] = read_one(client, calls[i], all); });
    return readings;
  }

  Preview look_ahead(const Call& call) override {
    const Value seen = recall(call);
    Preview preview;
    if (seen.is_null()) return preview;
    const Map& tags = seen["tags"].map();
    if (!tag_changes(call, tags, call.outputs["id"].text()).empty())
      preview.differences.emplace_back("its tags differ");
    const List& policies = seen["policies"].list();
    if (const std::string wanted = wanted_cold_after(call, tags, policies); wanted != cold_after_in(policies))
      preview.differences.push_back(cat("its `cold_after` is ", cold_after_in(policies), ", not ", wanted));
    return preview;
  }

  Memo surveys_;
};

}  // namespace

void add_file_system_type(Catalog& catalog) { catalog.add(std::make_unique<FileSystemType>()); }

}  // namespace ingot::aws
