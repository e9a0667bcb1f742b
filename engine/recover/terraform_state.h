// Reading the state files of Terraform and OpenTofu. They hold secrets, so no error quotes one.
#pragma once

#include "base/text.h"
#include "base/value.h"

namespace ingot {

struct TerraformObject {
  std::string address;   // module.a["x"].aws_instance.gpu[0]
  std::string resource;  // the same without its last index
  std::string type;
  std::string family;  // the modules' and the resource's names, as a-x-gpu
  std::string index;   // of `count` or `for_each`; empty if it has neither
  bool deposed = false;
  Value attributes;
};

// The managed objects, without the data sources. `name` is for messages. Throws Error.
std::vector<TerraformObject> read_terraform_state(const std::string& name, std::string_view bytes);

}  // namespace ingot
