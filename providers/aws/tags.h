// Tags as EC2 takes and gives them.
#pragma once

#include "providers/aws/api/client.h"
#include "providers/cloud/tags.h"

namespace ingot::aws {

// All that the call's object should carry: a Name, the input `tags`, and Ingot's own.
Map wanted_tags(const Call& call);

// [{Key, Value}]
List tag_list(const Map& tags);
// One item of a TagSpecification list.
Value tag_specification(std::string_view resource_type, const Map& tags);
// Of an object as EC2 describes it.
Map tags_of(const Value& object);

// Whether the object lacks any of them, or has another value.
bool lacks_tags(const Value& object, const Map& wanted);
// Gives the objects the wanted tags, and takes away those of the user's that `dropped` names. Others' tags stay.
// Makes no request if there is nothing to do.
void retag(Client& client, const List& objects, const char* id_field, const Map& wanted, const Strings& dropped);

// Throws Error unless the tags have the deployment's owner.
void require_owner(const Map& tags, const Call& call, const std::string& id);
// Throws Error if the object has another owner's tag.
void refuse_foreign(const Value& object, const Call& call, const std::string& id);

// For a plan, when lacks_tags() says so.
constexpr const char* kTagsDrifted = "its tags changed outside Ingot";

}  // namespace ingot::aws
