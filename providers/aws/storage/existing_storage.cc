// `aws.existing_storage`: a file system or a bucket that the file names by its `id`. Ingot only checks that it is
// there.
#include "providers/aws/settings.h"
#include "providers/aws/storage/bucket.h"
#include "providers/aws/storage/efs.h"
#include "providers/aws/storage/storage_type.h"

namespace ingot::aws {
namespace {

constexpr const char* kType = "aws.existing_storage";

Map look_up(const Call& call) {
  Client& client = client_at(Place::of(call.inputs));
  const std::string& id = call.inputs["source"].text();
  Map outputs = {{"id", id}};
  if (call.inputs["kind"].text() == "bucket") {
    const Bucket bucket(client, id);
    if (!bucket.is_taken()) throw InvalidInput(cat("there is no bucket ", id), "`name` in place of `id` makes it");
    outputs.update(bucket.outputs());
    return outputs;
  }
  const Value found = first_of(list_file_systems(client, {{"FileSystemId", id}}));
  if (found.is_null()) throw InvalidInput(cat("there is no file system ", id, " in ", client.place().region));
  outputs.update({{"arn", found["FileSystemArn"]}, {"bucket", {}}, {"endpoint", {}}});
  return outputs;
}

class ExistingStorage : public ResourceType {
 public:
  const Schema& schema() const override {
    static const Schema kSchema{.type = kType,
                                .inputs = {{.name = "kind", .internal = true},
                                           {.name = "source", .internal = true},
                                           {.name = "region", .internal = true},
                                           {.name = "profile", .internal = true}},
                                .outputs = {{"id", "AWS's name for it"},
                                            {"arn", "for policies"},
                                            {"bucket", "its name, if it is one"},
                                            {"endpoint", "where S3 is, if that is not AWS's own"}},
                                .section = Schema::Section::storage};
    return kSchema;
  }

  std::vector<Reading> read(std::span<const Call> calls) override { return std::vector<Reading>(calls.size()); }
  Preview preview(const Call& call) override { return {look_up(call)}; }
  Map create(const Call& call) override { return look_up(call); }
  Map update(const Call& call) override { return look_up(call); }
  void destroy(const Call&) override {}
};

}  // namespace

Piece existing_storage(const StorageOutline& storage) {
  for (const char* key : {"name", "cold_after"}) {
    if (storage.settings[key].is_null()) continue;
    throw storage.fault(key, cat('`', key, "` cannot go with `id`, since Ingot does not change such storage"),
                        "leave one of them out");
  }
  Map inputs = place_inputs(place_of(storage));
  inputs.update({{"kind", storage.kind}, {"source", storage.settings["id"]}});
  return {storage.address(), kType, inputs};
}

void add_existing_storage_type(Catalog& catalog) { catalog.add(std::make_unique<ExistingStorage>()); }

}  // namespace ingot::aws
