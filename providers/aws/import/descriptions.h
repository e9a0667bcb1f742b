// Each kind of object, as the entry that would declare it.
#pragma once

#include "engine/recover/importer.h"
#include "providers/aws/api/client.h"

namespace ingot::aws {

// These set `obstacle`, `machine` and `notes`; `tags` to all that the object has; and `settings` without the provider,
// the kind and the profile. `shared` is `providers.aws`.
Description describe_instance(Client& client, const std::string& id, const Value& shared);
Description describe_volume(Client& client, const std::string& id, const Value& shared);
Description describe_file_system(Client& client, const std::string& id, const Value& shared);
Description describe_bucket(Client& client, const std::string& id, const Value& shared);

}  // namespace ingot::aws
