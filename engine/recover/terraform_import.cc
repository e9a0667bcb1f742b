#include "engine/recover/terraform_import.h"

#include <algorithm>

namespace ingot {
namespace {

// A deposed object is one that Terraform has replaced, and is about to destroy.
std::optional<ImportRequest> identify(const TerraformObject& object, std::span<Importer* const> importers) {
  for (Importer* importer : importers) {
    if (auto found = object.deposed ? std::nullopt : importer->identify(object))
      return ImportRequest{importer, *found, {object.family, object.index}, object.address};
  }
  return std::nullopt;
}

}  // namespace

std::vector<ImportRequest> requests_for(std::span<const TerraformObject> objects,
                                        std::span<Importer* const> importers) {
  std::vector<ImportRequest> requests;
  for (const TerraformObject& object : objects) {
    if (auto request = identify(object, importers); request && !request->object.type.empty())
      requests.push_back(std::move(*request));
  }
  return requests;
}

Handover hand_over(std::span<const TerraformObject> objects, std::span<Importer* const> importers,
                   const Import& import) {
  std::set<std::string> ids;
  for (const Newcomer& newcomer : import.objects) ids.insert(newcomer.object.id);
  for (const Import::Passed& passed : import.passed) {
    if (passed.is_recorded) ids.insert(passed.id);
  }
  std::vector<const TerraformObject*> taken;
  std::set<std::string> divided;
  Handover handover;
  for (const TerraformObject& object : objects) {
    if (auto request = identify(object, importers); request && ids.contains(request->object.id)) {
      taken.push_back(&object);
    } else {
      handover.left.push_back(cat(object.address, object.deposed ? " (deposed)" : ""));
      divided.insert(object.resource);
    }
  }
  for (const TerraformObject* object : taken) {
    const std::string& address = divided.contains(object->resource) ? object->address : object->resource;
    if (handover.forget.empty() || handover.forget.back() != address) handover.forget.push_back(address);
  }
  return handover;
}

}  // namespace ingot
