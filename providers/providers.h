// The built-in providers.
#pragma once

#include <atomic>

#include "engine/provider.h"
#include "providers/node/node_pool.h"
#include "providers/stack/stacks.h"

namespace ingot {

// What the command line asks for in place of the file's `verify` and `burn_in`.
struct VerificationOverride {
  std::string level;
  std::optional<std::chrono::seconds> burn_in;
};

// What the providers share. It must outlive the catalog.
struct Services {
  NodePool& nodes;
  Stacks& stacks;
  const Prompter& prompter;
  bool run_commands = true;  // whether commands that the project's files name may run
  VerificationOverride verification;
  bool interrupt = false;  // running work is no reason to wait
  const std::atomic<bool>* stop = nullptr;
  bool cloud_only = false;  // no node is connected to
};

void add_local_provider(Catalog& catalog, const Services& services);
void add_local_file_type(Catalog& catalog);
void add_ssh_provider(Catalog& catalog, const Services& services);
void add_sandbox_provider(Catalog& catalog, const Services& services);
void add_aws_provider(Catalog& catalog, const Services& services);
void add_aws_storage(Catalog& catalog, const Services& services);
void add_node_storage(Catalog& catalog, const Services& services);
void add_stack_type(Catalog& catalog, const Services& services);
void add_switch_type(Catalog& catalog, const Services& services);
void add_system_type(Catalog& catalog, const Services& services);
void add_image_type(Catalog& catalog, const Services& services);
void add_playbook_type(Catalog& catalog, const Services& services);
void add_node_check_type(Catalog& catalog, const Services& services);
void add_group_check_type(Catalog& catalog, const Services& services);

void add_builtin_types(Catalog& catalog, const Services& services);

}  // namespace ingot
