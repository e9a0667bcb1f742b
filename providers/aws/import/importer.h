// Adopting instances, volumes, file systems and buckets that were made without Ingot.
#pragma once

#include "engine/recover/importer.h"

namespace ingot::aws {

std::unique_ptr<Importer> make_importer();

}  // namespace ingot::aws
