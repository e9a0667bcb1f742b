// `aws.image`: the pin of a group's default image. It lives in the state, and in a tag of each of the group's machines.
#include <algorithm>

#include "providers/aws/aws_type.h"
#include "providers/aws/compute/instances.h"
#include "providers/aws/compute/offerings.h"
#include "providers/aws/pieces/pieces.h"

namespace ingot::aws {
namespace {

// The output `pin` is this, and then the key.
std::string choice_of(const Call& call) { return cat(call.inputs["os"].text(), ' ', call.inputs["arch"].text(), ' '); }

class Image : public AwsType {
 public:
  Image()
      : AwsType({.type = "aws.image",
                 .inputs = {{.name = "os", .replaces = true, .internal = true},
                            {.name = "arch", .replaces = true, .internal = true}},
                 .outputs = {{"pin", "for its machines' tag", true}},
                 .section = Schema::Section::none}) {}

  std::vector<TaggedObject> tagged(const Deployment& deployment, const Place& place) override {
    std::vector<TaggedObject> found;
    for (const Value& instance : living(survey(client_at(place), kInstances, deployment))) {
      const Map tags = tags_of(instance);
      const Strings pin = words(tags[kImageTag].text());
      const std::string address = cat("aws.", tags[kGroupTag].text(), ".image");
      if (pin.size() != 3 || std::ranges::contains(found, pin[2], &TaggedObject::key)) continue;
      Map inputs = place_inputs(place);
      inputs.update({{"os", pin[0]}, {"arch", pin[1]}});
      // With no id, since it is a note and no object.
      found.push_back({address,
                       pin[2],
                       tags[kOwnerTag].text(),
                       "",
                       inputs,
                       {{"id", instance["imageId"]}, {"pin", tags[kImageTag]}}});
    }
    return found;
  }

  Map create(const Call& call) override {
    enter(call);
    Map outputs = common_outputs(call, image_for(call));
    outputs.set("pin", choice_of(call) + call.key);
    return outputs;
  }
  Map update(const Call& call) override { return create(call); }
  void destroy(const Call&) override {}

 private:
  std::vector<Reading> read_at(Client&, std::span<const Call> calls) override {
    std::vector<Reading> readings;
    for (const Call& call : calls) readings.push_back({.exists = call.outputs["id"].is_text()});
    return readings;
  }

  Preview look_ahead(const Call& call) override { return {{{"id", image_for(call)}}}; }

  static Value image_for(const Call& call) {
    if (call.outputs["id"].is_text()) return call.outputs["id"];
    Client& client = client_at(Place::of(call.inputs));
    // Another group's will do, so that a node which moves to a new group is not replaced.
    Value in_use;
    for (const Value& instance : living(survey(client, kInstances, call.deployment))) {
      const Map tags = tags_of(instance);
      if (tags[kOwnerTag].text() != call.deployment.owner || !tags[kImageTag].text().starts_with(choice_of(call)))
        continue;
      if (tags[kGroupTag].text() == group_of_piece(call.address)) return instance["imageId"];
      in_use = instance["imageId"];
    }
    if (in_use.is_text()) return in_use;
    return newest_ubuntu(client, call.inputs["os"].text(), call.inputs["arch"].text());
  }
};

}  // namespace

std::unique_ptr<ResourceType> image_type() { return std::make_unique<Image>(); }

}  // namespace ingot::aws
