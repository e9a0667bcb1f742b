// Dividing a Terraform state into what Ingot adopts and what stays Terraform's.
#pragma once

#include "engine/recover/import.h"

namespace ingot {

// A request for each object that one of the importers can adopt.
std::vector<ImportRequest> requests_for(std::span<const TerraformObject> objects, std::span<Importer* const> importers);

struct Handover {
  Strings forget;  // the addresses that Terraform must drop: what Ingot now has, and its parts
  Strings left;    // those of the rest
};

Handover hand_over(std::span<const TerraformObject> objects, std::span<Importer* const> importers,
                   const Import& import);

}  // namespace ingot
