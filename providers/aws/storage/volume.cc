#include "providers/aws/storage/volume.h"

#include <algorithm>

#include "providers/cloud/api_time.h"
#include "providers/cloud/batcher.h"
#include "providers/cloud/lag.h"

namespace ingot::aws {
namespace {

// A large GPU instance can take a quarter of an hour to terminate.
constexpr std::chrono::seconds kLimit{1800};
constexpr int64_t kCatchUpSeconds = 120;

struct Setting {
  const char *input, *parameter, *target;
};
constexpr Setting kSettings[] = {
    {"size", "Size", "targetSize"}, {"iops", "Iops", "targetIops"}, {"throughput", "Throughput", "targetThroughput"}};

// Of each volume, the latest.
constexpr Kind kModifications{"DescribeVolumesModifications", "volumeModificationSet", "volumeId", "volume-id"};

Batcher& batcher_at(Client& client, const Kind& kind) {
  static std::mutex mutex;
  static std::map<std::pair<const Client*, std::string>, Batcher> batchers;
  auto describe_all = [&client, kind](const Strings& ids) {
    Map found;
    for (const Value& object : list_by_id(client, kind, ids)) found.set(object[kind.id].text(), object);
    return found;
  };
  const std::lock_guard lock(mutex);
  return batchers.try_emplace({&client, kind.action}, describe_all).first->second;
}

bool aims_at(const Value& modification, const Map& parameters) {
  return std::ranges::all_of(kSettings, [&](const Setting& setting) {
    const Value& wanted = parameters[setting.parameter];
    return wanted.is_null() || wanted.str() == modification[setting.target].text();
  });
}

}  // namespace

Value look_at_volume(Client& client, const std::string& id) { return batcher_at(client, kVolumes).ask(id); }

Value living_volume(const Value& volume) { return volume["status"].text().starts_with("delet") ? Value() : volume; }

Value attachment_of(const Value& volume) {
  for (const Value& attachment : volume["attachmentSet"].list()) {
    if (attachment["status"].text() != "detached") return attachment;
  }
  return {};
}

Map modifications(const Value& volume, const Value& inputs) {
  Map changes;
  for (const Setting& setting : kSettings) {
    const Value& wanted = inputs[setting.input];
    if (!wanted.is_null() && wanted.str() != volume[setting.input].text()) changes.set(setting.parameter, wanted);
  }
  return changes;
}

void Volume::await(std::string_view what, const std::function<bool()>& done) {
  if (done()) return;
  const std::string own = id();
  wait_for(cat(own, ' ', what), kLimit, [&] {
    const Value seen = look_past_lag(epoch_seconds(), [&] { return look_at_volume(client_, own); });
    if (living_volume(seen).is_null()) throw Error(own + " was deleted meanwhile", "apply again");
    now_ = seen;
    return done();
  });
}

void Volume::await_creation() {
  await("to be created", [&] { return now_["status"].text() != "creating"; });
  if (now_["status"].text() == "error") throw Error(cat("AWS reports that ", id(), " has failed"));
}

void Volume::modify(const Value& inputs) {
  Map parameters = modifications(now_, inputs);
  if (parameters.empty()) return;
  parameters.set("VolumeId", id());
  auto latest = [&] { return batcher_at(client_, kModifications).ask(id()); };
  Value change;
  auto ask = [&] { change = client_.ec2("ModifyVolume", parameters)["volumeModification"]; };
  if (!unless_code({"IncorrectModificationState"}, ask)) {
    // It may be this very change, from a call whose answer was lost.
    change = latest();
    if (!aims_at(change, parameters))
      throw Error(cat("an earlier change to ", id(), " is still under way"), "apply again when that is over");
  }
  // The machine sees the new size once the state is `optimizing`. The listing may still show the change before.
  auto start_of = [](const Value& modification) { return parse_timestamp(modification["startTime"].text()); };
  wait_for(id() + " to be modified", kLimit, [&] {
    if (const Value seen = latest(); aims_at(seen, parameters) && start_of(seen) >= start_of(change)) change = seen;
    return change["modificationState"].text() != "modifying";
  });
  if (change["modificationState"].text() == "failed")
    throw Error(cat("AWS could not change ", id(), ": ", change["statusMessage"].text()),
                "it is as it was; apply again");
  await("to be modified", [&] { return modifications(now_, inputs).empty(); });
}

Value Volume::holder() {
  const Value attachment = attachment_of(now_);
  if (attachment.is_null()) return {};
  const std::string& instance = attachment["instanceId"].text();
  Value machine = first_of(list_by_id(client_, kInstances, {instance}));
  const std::string& state = machine["instanceState"]["name"].text();
  const bool lets_go =
      attachment["status"].text() == "detaching" || state.empty() || state == "shutting-down" || state == "terminated";
  if (!lets_go) return machine;
  await("to be released by " + instance, [&] { return attachment_of(now_).is_null(); });
  return {};
}

// The name is only a slot: the node finds the volume by its id.
void Volume::request_attachment(const std::string& instance) {
  constexpr std::string_view kSlots = "fghijklmnopqrstuvwxyz";
  const size_t first = std::hash<std::string>()(id());
  for (size_t tried = 0;; ++tried) {
    const std::string device = cat("/dev/sd", kSlots[(first + tried) % kSlots.size()]);
    try {
      retry_while({"IncorrectState", "InvalidVolume.NotFound", "InvalidInstanceID.NotFound"}, kCatchUpSeconds, [&] {
        client_.ec2("AttachVolume", {{"VolumeId", id()}, {"InstanceId", instance}, {"Device", device}});
      });
      return;
    } catch (const ApiError& error) {
      // An attempt whose answer was lost has attached it.
      if (error.code == "VolumeInUse") return;
      const bool is_taken = error.code == "InvalidDevice.InUse" || describe(error).message.contains("already in use");
      if (!is_taken || tried + 1 == kSlots.size()) throw;
    }
  }
}

void Volume::attach(const std::string& instance) {
  auto held_by = [&] { return attachment_of(now_)["instanceId"].text(); };
  if (held_by() != instance || attachment_of(now_)["status"].text() == "detaching") {
    if (holder().is_null()) {
      request_attachment(instance);
      await("to be attached", [&] { return !held_by().empty(); });
    }
    if (held_by() != instance) {
      throw Error(cat(id(), " is attached to ", held_by(), ", which may have it mounted"),
                  "unmount it there and detach it, then apply again");
    }
  }
  await("to be attached", [&] { return attachment_of(now_)["status"].text() == "attached"; });
  const Value attachment = attachment_of(now_);
  if (attachment["deleteOnTermination"].text() != "true") return;
  const Map kept = {{"DeviceName", attachment["device"]}, {"Ebs", Map{{"DeleteOnTermination", false}}}};
  client_.ec2("ModifyInstanceAttribute", {{"InstanceId", instance}, {"BlockDeviceMapping", List{Value(kept)}}});
}

void Volume::detach() {
  const Map parameters = {{"VolumeId", id()}, {"InstanceId", attachment_of(now_)["instanceId"]}};
  unless_code({"IncorrectState", "InvalidAttachment.NotFound"}, [&] { client_.ec2("DetachVolume", parameters); });
  await("to be detached", [&] { return attachment_of(now_).is_null(); });
}

void Volume::remove() {
  await("to be created", [&] { return now_["status"].text() != "creating"; });
  retry_while({"VolumeInUse"}, kCatchUpSeconds, [&] {
    // The second is the answer for one that is already being deleted.
    unless_code({"InvalidVolume.NotFound", "IncorrectState"},
                [&] { client_.ec2("DeleteVolume", {{"VolumeId", id()}}); });
  });
  wait_for(id() + " to be deleted", kLimit, [&] { return living_volume(look_at_volume(client_, id())).is_null(); });
}

}  // namespace ingot::aws
