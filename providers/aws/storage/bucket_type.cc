// `aws.bucket`: a private S3 bucket. A bucket is known by its name alone, and anyone can take a name that is free, so
// only its tags say that it is Ingot's.
#include <algorithm>

#include "base/parallel.h"
#include "base/regex.h"
#include "providers/aws/settings.h"
#include "providers/aws/storage/bucket.h"
#include "providers/aws/storage/storage_type.h"
#include "providers/cloud/lag.h"
#include "providers/cloud/memo.h"
#include "providers/storage/users.h"

namespace ingot::aws {
namespace {

constexpr const char* kType = "aws.bucket";

Value normalize_name(const Value& value) {
  static const Regex kForm("[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]"), kAddress("\\d+(\\.\\d+){3}");
  std::string name(trim(value.text()));
  if (name.starts_with("s3://")) name.erase(0, name.find("//") + 2);
  if (name.ends_with('/')) name.pop_back();
  if (kForm.full_match(name) && !name.contains("..") && !kAddress.full_match(name)) return name;
  throw Error(cat('`', printable(value.text()), "` cannot be a bucket's name"),
              "use 3 to 63 small letters, digits, dots and dashes, with a letter or a digit at each end");
}

// The key is random, so nobody else has the name.
std::string generated_name(const Call& call) {
  constexpr size_t kLongest = 63;
  const Deployment& deployment = call.deployment;
  std::string name = "ingot-";
  for (const unsigned char c :
       lower(cat(deployment.name, '-', deployment.env, call.address.substr(call.address.find('.'))))) {
    if (std::isalnum(c) || !name.ends_with('-')) name += std::isalnum(c) ? c : '-';
  }
  name.resize(std::min(name.size(), kLongest - call.key.size() - 1));
  return cat(name, name.ends_with('-') ? "" : "-", call.key);
}

Error taken(const std::string& name) {
  return Error(cat("there is already a bucket called ", name, ", and this state did not make it"),
               cat("choose another `name`, or none; or write `id: ", name,
                   "` to mount it as it is; `ingot import` adopts it, and `ingot state recover` finds a lost one"));
}

// Whether the bucket is the call's, by its tags or by a name that only the call could have chosen.
bool is_own(const Call& call, const std::string& name, const Map& tags) {
  return tags.find(kOwnerTag) ? tags[kOwnerTag].text() == call.deployment.owner : name.ends_with('-' + call.key);
}

void require_own(const Call& call, const std::string& name, const Map& tags) {
  if (is_own(call, name, tags)) return;
  if (tags.find(kOwnerTag)) require_owner(tags, call, name);
  throw Error(cat(name, " has none of Ingot's tags, so it may be another bucket of the same name"),
              cat("`ingot state rm ", call.address, "` forgets it, and `ingot import` then adopts it"));
}

class BucketType : public StorageType, public StorageLayouts {
 public:
  BucketType()
      : StorageType({.type = kType,
                     // Not `replaces`: a bucket cannot be renamed, and an edit must not empty one.
                     .inputs = {{.name = "name", .internal = true}},
                     .outputs = {{"bucket", "its name", true},
                                 {"arn", "for policies", true},
                                 {"endpoint", "where S3 is, if that is not AWS's own", true}},
                     .holds_data = "the objects in it",
                     .section = Schema::Section::storage}) {}

  const std::vector<Field>& keys() const override {
    static const std::vector<Field> kKeys = {
        {.name = "name", .doc = "of the bucket to make; one is made up unless set", .normalize = normalize_name},
        {.name = "id", .doc = "an existing bucket, which Ingot only mounts", .normalize = normalize_name}};
    return kKeys;
  }

  StorageLayout lay_out(const StorageOutline& storage, std::span<const NodeOutline> users,
                        std::span<const NodeOutline>) const override {
    require_own_nodes(storage, users);
    Map inputs = common_inputs(storage);
    inputs.set("name", storage.settings["name"]);
    const bool exists = storage.settings["id"].is_text();
    StorageLayout layout{{exists ? existing_storage(storage) : Piece{storage.address(), kType, inputs}}};
    for (const NodeOutline& user : users) {
      if (!user.inputs["instance_profile"].is_null()) continue;
      throw storage.fault("", cat("the group `", user.group, "` has no instance role, and so cannot mount a bucket"),
                          "leave out its `instance_profile: none`");
    }
    layout.mounts.assign(users.size(), {{"kind", "bucket"},
                                        {"path", storage.mount},
                                        {"source", link_to(storage.address(), "bucket")},
                                        {"region", inputs["region"]},
                                        {"endpoint", link_to(storage.address(), "endpoint")}});
    return layout;
  }

  Map create(const Call& call) override {
    Client& client = enter(call);
    const Bucket bucket(client, call.inputs["name"].is_text() ? call.inputs["name"].text() : generated_name(call));
    if (call.outputs["bucket"].text() == bucket.name() && find(client, call)) return update(call);
    if (bucket.is_taken()) throw taken(bucket.name());
    note_attempt(call, {{"id", {}}, {"bucket", bucket.name()}});
    try {
      bucket.create(wanted_tags(call));
    } catch (const ApiError& error) {
      if (!error.in_doubt) call.note({{kAttempted, {}}});
      if (error.code == "BucketAlreadyExists") throw taken(bucket.name());
      throw;
    }
    // Someone in the same account may have been a moment quicker.
    const Value tags = look_past_lag(epoch_seconds(), [&] { return tags_or_null(bucket); });
    if (!tags[kKeyTag].is_null() && !is_object(tags.map(), call)) throw taken(bucket.name());
    return finish(bucket, call, tags.map());
  }

  Map update(const Call& call) override {
    Client& client = enter(call);
    const std::optional<Map> tags = find(client, call);
    if (!tags) throw Error("its bucket was deleted meanwhile", "plan again");
    const Bucket bucket(client, name_of(call));
    require_own(call, bucket.name(), *tags);
    return finish(bucket, call, *tags);
  }

  void destroy(const Call& call) override {
    Client& client = enter(call);
    const std::optional<Map> tags = find(client, call);
    if (!tags) return;
    require_own(call, name_of(call), *tags);
    Bucket(client, name_of(call)).remove(call.progress);
  }

  std::vector<TaggedObject> tagged(const Deployment& deployment, const Place& place) override {
    Client& client = client_at(place);
    const Map filter = {{"Key", kProjectTag}, {"Values", Strings{deployment.name}}};
    Map request = {{"ResourceTypeFilters", Strings{"s3"}}, {"TagFilters", List{Value(filter)}}};
    std::vector<TaggedObject> objects;
    do {
      const Value page = client.json("tagging", "GetResources", request);
      request.set("PaginationToken", page["PaginationToken"]);
      for (const Value& resource : page["ResourceTagMappingList"].list()) {
        const std::string& arn = resource["ResourceARN"].text();
        if (!arn.contains(":s3:::") || !is_namesake(tags_in(resource["Tags"].list()), deployment)) continue;
        // That index goes on listing what was deleted.
        const std::string name = arn.substr(arn.rfind(':') + 1);
        if (const Map tags = surveyed_tags(Bucket(client, name)).map(); is_namesake(tags, deployment))
          objects.push_back(tagged_object(tags, name, place_inputs(place), {{"id", name}}));
      }
    } while (!request["PaginationToken"].text().empty());
    return objects;
  }

 private:
  static std::string name_of(const Call& call) {
    return call.outputs[call.outputs["id"].is_text() ? "id" : "bucket"].text();
  }

  static Value tags_or_null(const Bucket& bucket) {
    const std::optional<Map> tags = bucket.tags();
    return tags ? Value(*tags) : Value();
  }

  Value surveyed_tags(const Bucket& bucket) {
    return surveys_.get(bucket.name(), [&] { return tags_or_null(bucket); });
  }

  // The tags of the call's bucket, afresh. Nothing proves that there is none.
  static std::optional<Map> find(Client& client, const Call& call) {
    const bool is_recorded = call.outputs["id"].is_text();
    if (!is_recorded && call.outputs[kAttempted].is_null()) return std::nullopt;
    const Bucket bucket(client, name_of(call));
    const Value tags =
        look_past_lag(call.outputs[is_recorded ? "created" : kAttempted], [&] { return tags_or_null(bucket); });
    if (tags.is_null() || !(is_recorded || is_own(call, bucket.name(), tags.map()))) return std::nullopt;
    return tags.map();
  }

  Map finish(const Bucket& bucket, const Call& call, const Map& found) const {
    if (const TagChanges changes = tag_changes(call, found, bucket.name()); !changes.empty()) {
      Map tags;
      for (const auto& [key, value] : found) {
        if (!std::ranges::contains(changes.removed, key)) tags.set(key, value);
      }
      tags.update(changes.added);
      bucket.set_tags(tags);
    }
    if (!is_imported(found)) bucket.make_private();
    if (!call.outputs[kAttempted].is_null()) bucket.set_defaults();
    Map outputs = common_outputs(call, bucket.name());
    outputs.update(bucket.outputs());
    return outputs;
  }

  Reading read_one(Client& client, const Call& call) {
    const Bucket bucket(client, name_of(call));
    Value tags = call.outputs["id"].is_text() ? surveyed_tags(bucket) : Value();
    if (tags.is_null()) {
      const std::optional<Map> found = find(client, call);
      if (!found) return {.exists = false};
      tags = *found;
    }
    remember(call, Map{{"tags", tags}, {"is_exposed", !is_imported(tags.map()) && !bucket.is_private()}});
    Map outputs = bucket.outputs();
    outputs.set("id", bucket.name());
    return {.outputs = outputs};
  }

  std::vector<Reading> read_at(Client& client, std::span<const Call> calls) override {
    std::vector<Reading> readings(calls.size());
    parallel_for(calls.size(), calls.size(), [&](size_t i) { readings[i] = read_one(client, calls[i]); });
    return readings;
  }

  Preview look_ahead(const Call& call) override {
    const Value seen = recall(call), &wanted = call.inputs["name"];
    if (seen.is_null()) {
      if (wanted.is_null() || !call.outputs.map().empty()) return {};
      const Bucket bucket(client_at(Place::of(call.inputs)), wanted.text());
      if (bucket.is_taken()) throw InvalidInput(taken(bucket.name()).diagnostics());
      return {bucket.outputs()};
    }
    const std::string name = name_of(call);
    if (wanted.is_text() && wanted.text() != name) {
      throw InvalidInput(cat(call.address, " is the bucket ", name, ", and a bucket cannot be renamed"),
                         "declare the new one beside it, and move the data with `ingot storage sync`");
    }
    require_own(call, name, seen["tags"].map());
    Preview preview;
    if (!tag_changes(call, seen["tags"].map(), name).empty()) preview.differences.emplace_back("its tags differ");
    if (seen["is_exposed"].boolean()) preview.differences.emplace_back("public access is no longer blocked");
    return preview;
  }

  Memo surveys_;
};

}  // namespace

void add_bucket_type(Catalog& catalog) { catalog.add(std::make_unique<BucketType>()); }

}  // namespace ingot::aws
