// Looking at EFS. Nothing here shows what is being deleted, unless it says so.
#pragma once

#include "providers/aws/api/client.h"

namespace ingot::aws {

constexpr const char* kMountTargetsType = "aws.mount_targets";

// The path of a call, such as efs_path("file-systems/", id).
std::string efs_path(std::string_view part, std::string_view id = {});

// By FileSystemId or CreationToken; with neither, all.
List list_file_systems(Client& client, const Map& query = {});
// Those that are being deleted too. None if the file system is gone.
List list_mount_targets(Client& client, const std::string& file_system);

// Of a file system or a mount target.
bool is_leaving(const Value& object);

}  // namespace ingot::aws
