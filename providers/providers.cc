#include "providers/providers.h"

namespace ingot {

void add_builtin_types(Catalog& catalog, const Services& services) {
  add_local_provider(catalog, services);
  add_local_file_type(catalog);
  add_ssh_provider(catalog, services);
  add_sandbox_provider(catalog, services);
  add_aws_provider(catalog, services);
  add_aws_storage(catalog, services);
  add_node_storage(catalog, services);
  add_system_type(catalog, services);
  add_stack_type(catalog, services);
  add_switch_type(catalog, services);
  add_image_type(catalog, services);
  add_playbook_type(catalog, services);
  add_node_check_type(catalog, services);
  add_group_check_type(catalog, services);
}

}  // namespace ingot
