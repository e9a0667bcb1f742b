// `aws.disk`: an EBS volume for each node that uses it, which outlives the node.
#include <algorithm>

#include "providers/aws/settings.h"
#include "providers/aws/storage/storage_type.h"
#include "providers/aws/storage/volume.h"
#include "providers/cloud/lag.h"
#include "providers/storage/fresh_disks.h"
#include "providers/storage/users.h"

namespace ingot::aws {
namespace {

constexpr const char* kType = "aws.disk";
// From the call that creates a volume until it has a file system. Its value is the owner.
constexpr const char* kBlankTag = "ingot-blank";

// Of gp3.
constexpr int64_t kLargest = 65'536, kBaseIops = 3'000, kMostIops = 80'000, kIopsPerGibibyte = 500;
constexpr int64_t kBaseThroughput = 125, kMostThroughput = 2'000, kIopsPerThroughput = 4;

Schema disk_schema() {
  using Type = Field::Type;
  return {.type = kType,
          .inputs = {{.name = "size", .type = Type::integer, .doc = "in GiB", .internal = true},
                     {.name = "iops", .type = Type::integer, .internal = true},
                     {.name = "throughput", .type = Type::integer, .internal = true},
                     // Not `replaces`: it is unknown while its node is being replaced, and the data must stay.
                     {.name = "zone", .internal = true},
                     {.name = "instance", .internal = true},
                     {.name = "mounted", .type = Type::boolean, .doc = "by Ingot", .internal = true}},
          .holds_data = "the volume's data",
          .section = Schema::Section::storage};
}

bool belongs_to_node(const Call& call) { return call.address.contains('/'); }

Value number_in(const Value& text) { return parse_integer(text.text()).value_or(0); }

void check_performance(const Value& inputs) {
  const int64_t size = inputs["size"].integer();
  const int64_t most_iops = std::clamp(size * kIopsPerGibibyte, kBaseIops, kMostIops);
  const int64_t iops = inputs["iops"].is_null() ? kBaseIops : inputs["iops"].integer();
  if (iops < kBaseIops || iops > most_iops) {
    throw InvalidInput(cat("a disk of ", size, " GiB can have ", kBaseIops, " to ", most_iops, " `iops`, not ", iops));
  }
  const int64_t most = std::min(iops / kIopsPerThroughput, kMostThroughput),
                throughput = inputs["throughput"].integer();
  if (!inputs["throughput"].is_null() && (throughput < kBaseThroughput || throughput > most)) {
    throw InvalidInput(cat("a disk with ", iops, " `iops` can have a `throughput` of ", kBaseThroughput, " to ", most,
                           " MiB/s, not ", throughput));
  }
}

void check_fit(const Call& call, const Value& volume) {
  const std::string &id = volume["volumeId"].text(), &zone = volume["availabilityZone"].text();
  if (const int64_t size = number_in(volume["size"]).integer(); call.inputs["size"].integer() < size) {
    throw InvalidInput(cat(call.address, " (", id, ") has ", size, " GiB, and a disk cannot shrink"),
                       cat("set `size: ", size, "GB`; or declare a smaller disk beside it, and copy the files"));
  }
  if (const Value& wanted = call.inputs["zone"]; wanted.is_text() && wanted.text() != zone) {
    throw InvalidInput(cat(call.address, " (", id, ") is in ", zone, ", and cannot move to ", wanted.text()),
                       cat("keep it, and its node, in ", zone));
  }
}

// Afresh. Null proves that there is none.
Value find_volume(Client& client, const Call& call) {
  const std::string& id = call.outputs["id"].text();
  if (!id.empty())
    return living_volume(look_past_lag(call.outputs["created"], [&] { return look_at_volume(client, id); }));
  if (call.outputs[kAttempted].is_null()) return {};
  return look_past_lag(call.outputs[kAttempted], [&]() -> Value {
    List own = list_own(client, kVolumes, call);
    std::erase_if(own, [](const Value& volume) { return living_volume(volume).is_null(); });
    return first_of(own);
  });
}

Value create_volume(Client& client, const Call& call) {
  // A token that has made a volume, since deleted, would only name that one again.
  const std::string token = call.key + call.outputs["id"].text();
  note_attempt(call, {{"id", {}}, {"created", epoch_seconds()}});
  Map tags = wanted_tags(call);
  tags.set(kBlankTag, call.deployment.owner);
  Map volume = client
                   .ec2("CreateVolume", {{"ClientToken", token},
                                         {"AvailabilityZone", call.inputs["zone"]},
                                         {"VolumeType", "gp3"},
                                         {"Encrypted", true},
                                         {"Size", call.inputs["size"]},
                                         {"Iops", call.inputs["iops"]},
                                         {"Throughput", call.inputs["throughput"]},
                                         {"TagSpecification", List{tag_specification("volume", tags)}}})
                   .map();
  call.note({{"id", volume["volumeId"]}, {"created", epoch_seconds()}});
  return volume;
}

class DiskType : public StorageType, public StorageLayouts, public FreshDisks {
 public:
  explicit DiskType(const Services& services) : StorageType(disk_schema()), services_(services) {}

  const std::vector<Field>& keys() const override {
    static const std::vector<Field> kKeys = {
        {.name = "size",
         .type = Field::Type::any,
         .doc = "such as 500GB",
         .required = true,
         .normalize = normalize_size},
        {.name = "iops", .type = Field::Type::integer, .doc = "3000 unless set"},
        {.name = "throughput", .type = Field::Type::integer, .doc = "in MiB/s; 125 unless set"},
        {.name = "nodes", .doc = "more nodes that get one, attached but not mounted", .list = true},
        {.name = "zone", .doc = "of a volume that no node has"}};
    return kKeys;
  }

  StorageLayout lay_out(const StorageOutline& storage, std::span<const NodeOutline> users,
                        std::span<const NodeOutline> nodes) const override {
    const Map& settings = storage.settings;
    if (settings["size"].integer() < 1 || settings["size"].integer() > kLargest)
      throw storage.fault("size", cat("a disk has 1 to ", kLargest, " GiB"), "");
    const std::vector<NodeOutline> holders = holders_of(storage, users, nodes);
    require_nearby(storage, holders);
    Map inputs = common_inputs(storage);
    for (const char* key : {"size", "iops", "throughput", "zone"}) inputs.set(key, settings[key]);

    StorageLayout layout;
    if (settings["zone"].is_text()) {
      if (!holders.empty()) throw storage.fault("zone", "a disk is in the zone of its node", "leave `zone` out");
      layout.pieces.push_back({storage.address(), kType, inputs});
    }
    for (const NodeOutline& node : holders) {
      const std::string address = cat(storage.address(), '/', node.name);
      const bool is_user = layout.mounts.size() < users.size();
      inputs.update({{"zone", link_to(node.address(), "zone")},
                     {"instance", link_to(node.address(), "id")},
                     {"mounted", is_user}});
      layout.pieces.push_back({.address = address, .type = kType, .inputs = inputs, .node = node.name});
      if (!is_user) continue;
      const Map disk = {{"type", kType},
                        {"id", link_to(address, "id")},
                        {"region", inputs["region"]},
                        {"profile", inputs["profile"]}};
      layout.mounts.push_back({{"kind", "disk"}, {"path", storage.mount}, {"disk", disk}, {"size", settings["size"]}});
    }
    return layout;
  }

  Map create(const Call& call) override {
    Client& client = enter(call);
    const Value found = find_volume(client, call);
    if (!found.is_null()) return update(call);
    const Value made = create_volume(client, call);
    Volume volume(client, made);
    volume.await_creation();
    if (belongs_to_node(call)) volume.attach(call.inputs["instance"].text());
    return common_outputs(call, volume.id());
  }

  Map update(const Call& call) override {
    Client& client = enter(call);
    const Value found = find_volume(client, call);
    if (found.is_null()) throw Error("its volume was deleted meanwhile", "plan again");
    check_fit(call, found);
    Volume volume(client, found);
    const TagChanges tags = tag_changes(call, tags_of(found), volume.id());
    retag(client, {found}, "volumeId", tags.added, tags.removed);
    volume.await_creation();
    if (belongs_to_node(call)) volume.attach(call.inputs["instance"].text());
    volume.modify(call.inputs);
    return common_outputs(call, volume.id());
  }

  void destroy(const Call& call) override {
    Client& client = enter(call);
    const Value found = find_volume(client, call);
    if (found.is_null()) return;
    Volume volume(client, found);
    require_owner(tags_of(found), call, volume.id());
    if (const Value machine = volume.holder(); !machine.is_null()) {
      require_detachable(call, volume.id(), machine);
      volume.detach();
    }
    volume.remove();
  }

  std::vector<TaggedObject> tagged(const Deployment& deployment, const Place& place) override {
    std::vector<TaggedObject> objects;
    for (const Value& volume : survey(client_at(place), kVolumes, deployment)) {
      const Map tags = tags_of(volume);
      if (living_volume(volume).is_null() || !tags[kAddressTag].text().starts_with("storage.")) continue;
      objects.push_back(
          tagged_object(tags, volume["volumeId"].text(), place_inputs(place), {{"id", volume["volumeId"]}}));
    }
    return objects;
  }

  bool is_fresh(const Deployment& deployment, const Value& disk) override {
    const Value volume =
        look_past_lag(epoch_seconds(), [&] { return look_at_volume(client_at(Place::of(disk)), disk["id"].text()); });
    // A copy may have been given the tags of its original.
    return tags_of(volume)[kBlankTag].text() == deployment.owner && volume["snapshotId"].is_null() &&
           volume["sourceVolumeId"].is_null();
  }

  void mark_used(const Value& disk) override {
    const Map tag = {{"Key", kBlankTag}};
    client_at(Place::of(disk))
        .ec2("DeleteTags", {{"ResourceId", Strings{disk["id"].text()}}, {"Tag", List{Value(tag)}}});
  }

 private:
  // The users first, in their order.
  static std::vector<NodeOutline> holders_of(const StorageOutline& storage, std::span<const NodeOutline> users,
                                             std::span<const NodeOutline> nodes) {
    std::vector<NodeOutline> holders(users.begin(), users.end());
    for (const std::string& name : storage.settings["nodes"].texts()) {
      const NodeOutline& node = node_named(storage, "nodes", name, nodes);
      if (!std::ranges::contains(holders, name, &NodeOutline::name)) holders.push_back(node);
    }
    return holders;
  }

  // A mount of Ingot's is gone by now, since it needs the disk.
  void require_detachable(const Call& call, const std::string& id, const Value& machine) const {
    const std::string problem =
        cat(id, " is attached to ", machine["instanceId"].text(), ", which may have it mounted");
    if (!belongs_to_node(call) || tags_of(machine)[kOwnerTag].text() != call.deployment.owner)
      throw Error(problem, "unmount it there and detach it, then run this again");
    if (!call.inputs["mounted"].boolean() && machine["instanceState"]["name"].text() != "stopped" &&
        !services_.interrupt)
      throw Error(problem, "unmount it there, and run this again with --interrupt");
  }

  std::vector<Reading> read_at(Client& client, std::span<const Call> calls) override {
    const List volumes = find_objects(client, kVolumes, calls);
    std::vector<Reading> readings;
    for (size_t i = 0; i < calls.size(); ++i) {
      const Call& call = calls[i];
      const bool is_open = volumes[i].is_null() && call.outputs["id"].is_null();
      const Value volume = is_open ? find_volume(client, call) : living_volume(volumes[i]);
      remember(call, volume);
      Reading& reading = readings.emplace_back(Reading{.exists = !volume.is_null()});
      if (!reading.exists) continue;
      reading.outputs = {{"id", volume["volumeId"]}};
      reading.inputs = {{"size", number_in(volume["size"])}, {"zone", volume["availabilityZone"]}};
      if (belongs_to_node(call)) reading.inputs.set("instance", attachment_of(volume)["instanceId"]);
      for (const char* name : {"iops", "throughput"}) {
        if (!call.inputs[name].is_null()) reading.inputs.set(name, number_in(volume[name]));
      }
    }
    return readings;
  }

  Preview look_ahead(const Call& call) override {
    const Value volume = recall(call);
    if (volume.is_null()) {
      check_performance(call.inputs);
      return {};
    }
    check_fit(call, volume);
    if (volume["volumeType"].text() == "gp3") {
      Map inputs = call.inputs.map();
      if (inputs["iops"].is_null() && volume["iops"].is_text()) inputs.set("iops", number_in(volume["iops"]));
      if (!modifications(volume, call.inputs).empty()) check_performance(inputs);
    }
    Preview preview;
    if (!tag_changes(call, tags_of(volume), volume["volumeId"].text()).empty())
      preview.differences.emplace_back("its tags differ");
    if (belongs_to_node(call) && attachment_of(volume)["deleteOnTermination"].text() == "true")
      preview.differences.emplace_back("it would be deleted with its node");
    return preview;
  }

  const Services& services_;
};

}  // namespace

void add_disk_type(Catalog& catalog, const Services& services) { catalog.add(std::make_unique<DiskType>(services)); }

}  // namespace ingot::aws
