// `aws.role`: a role and its instance profile. It reaches the declared buckets, and stops the machine that asks.
//
// IAM lists no tags, so the path repeats them: /ingot/PROJECT/ENV/REGION/OWNER/ADDRESS/KEY/.
#include <algorithm>

#include "base/json.h"
#include "base/parallel.h"
#include "base/url.h"
#include "providers/aws/aws_type.h"
#include "providers/aws/pieces/pieces.h"
#include "providers/cloud/lag.h"
#include "providers/cloud/memo.h"

namespace ingot::aws {
namespace {

constexpr const char* kPolicyName = "ingot";

std::string path_prefix(const Deployment& deployment, const std::string& region) {
  return cat("/ingot/", deployment.name, '/', deployment_tags(deployment)[kEnvTag].text(), '/', region, '/');
}

std::string path_of(const Call& call) {
  return cat(path_prefix(call.deployment, call.inputs["region"].text()), call.deployment.owner, '/', call.address, '/',
             call.key, '/');
}

std::string name_of(const Call& call) {
  return call.outputs["id"].is_text() ? call.outputs["id"].text() : unique_name(call);
}

// IAM refuses keys that differ only in case, such as a `name` beside Ingot's `Name`. The later one stays.
List iam_tags(const Call& call) {
  Map by_key;
  for (const Value& tag : tag_list(wanted_tags(call))) by_key.set(lower(tag["Key"].text()), tag);
  List tags;
  for (const auto& [key, tag] : by_key) tags.push_back(tag);
  return tags;
}

// Null if what it names does not exist.
Value ask(Client& client, std::string_view action, const Map& parameters) {
  Value answer;
  unless_code({"NoSuchEntity"}, [&] { answer = client.query("iam", action, parameters); });
  return answer;
}

List ask_all(Client& client, std::string_view action, Map parameters, std::string_view list) {
  for (List items;;) {
    const Value page = ask(client, action, parameters);
    items.append_range(page[list].list());
    if (page["IsTruncated"].text() != "true") return items;
    parameters.set("Marker", page["Marker"]);
  }
}

// `list` is Roles or InstanceProfiles.
List survey_iam(Client& client, const Deployment& deployment, const std::string& list) {
  static Memo surveys;
  const std::string prefix = path_prefix(deployment, client.place().region);
  return surveys
      .get(cat(list, prefix, client.place().profile),
           [&]() -> Value { return ask_all(client, "List" + list, {{"PathPrefix", prefix}}, list); })
      .list();
}

Value statement(const Strings& actions, const Value& resources, const Value& condition = {}) {
  Map map = {{"Effect", "Allow"}, {"Action", actions}, {"Resource", resources}};
  if (!condition.is_null()) map.set("Condition", condition);
  return map;
}

Value document(const List& statements) { return Map{{"Version", "2012-10-17"}, {"Statement", statements}}; }

Value policy_for(Client& client, const Call& call) {
  // The session of a machine's role is named after the machine.
  List statements = {
      statement({"ec2:StopInstances"},
                cat("arn:", client.partition(), ":ec2:", client.place().region, ':', client.account(), ":instance/*"),
                Map{{"StringLike", Map{{"aws:userid", "*:${ec2:InstanceID}"}}}})};
  for (const std::string& bucket : call.inputs["buckets"].texts()) {
    statements.push_back(statement({"s3:ListBucket", "s3:ListBucketMultipartUploads"}, bucket));
    statements.push_back(statement(
        {"s3:GetObject", "s3:PutObject", "s3:DeleteObject", "s3:AbortMultipartUpload", "s3:ListMultipartUploadParts"},
        bucket + "/*"));
  }
  // AWS's own policy for this would also let the node read every parameter.
  if (call.inputs["ssm"].boolean()) {
    statements.push_back(
        statement({"ssm:UpdateInstanceInformation", "ssmmessages:CreateControlChannel", "ssmmessages:CreateDataChannel",
                   "ssmmessages:OpenControlChannel", "ssmmessages:OpenDataChannel"},
                  "*"));
  }
  return document(statements);
}

Value trust_policy(Client& client) {
  return document({Map{
      {"Effect", "Allow"}, {"Principal", Map{{"Service", "ec2." + client.domain()}}}, {"Action", "sts:AssumeRole"}}});
}

class Role : public AwsType {
 public:
  Role()
      : AwsType({.type = "aws.role",
                 .inputs = {{.name = "buckets", .list = true, .internal = true},
                            {.name = "ssm", .type = Field::Type::boolean, .internal = true}},
                 .section = Schema::Section::none}) {}

  std::vector<TaggedObject> tagged(const Deployment& deployment, const Place& place) override {
    const std::string prefix = path_prefix(deployment, place.region);
    std::vector<TaggedObject> found;
    for (const Value& role : survey_iam(client_at(place), deployment, "Roles")) {
      const std::string& path = role["Path"].text();
      const Strings parts =
          path.starts_with(prefix) ? words(replace_all(path.substr(prefix.size()), "/", " ")) : Strings();
      if (parts.size() == 3)
        found.push_back(
            {parts[1], parts[2], parts[0], role["RoleName"].text(), place_inputs(place), {{"id", role["RoleName"]}}});
    }
    return found;
  }

  Map create(const Call& call) override {
    Client& client = enter(call);
    const std::string name = name_of(call);
    const List tags = iam_tags(call);
    // The name has the project's, which may change before the next run.
    call.note({{"id", name}, {"attempted", true}});
    call.commit();
    auto make = [&](const char* kind, Map parameters) {
      const Map named = {{cat(kind, "Name"), name}};
      parameters.update({{cat(kind, "Name"), name}, {"Path", path_of(call)}, {"Tags", tags}});
      if (unless_code({"EntityAlreadyExists"}, [&] { client.query("iam", cat("Create", kind), parameters); })) return;
      if (const Strings dropped = dropped_tags(call); !dropped.empty())
        change(client, cat("Untag", kind), named, {{"TagKeys", dropped}});
      change(client, cat("Tag", kind), named, {{"Tags", tags}});
    };
    make("Role", {{"AssumeRolePolicyDocument", to_json(trust_policy(client))}});
    make("InstanceProfile", {});
    const Map role = {{"RoleName", name}};
    change(client, "PutRolePolicy", role,
           {{"PolicyName", kPolicyName}, {"PolicyDocument", to_json(policy_for(client, call))}});
    // A profile holds one role, so a second time exceeds its limit.
    unless_code({"LimitExceeded", "EntityAlreadyExists"},
                [&] { change(client, "AddRoleToInstanceProfile", role, {{"InstanceProfileName", name}}); });
    return common_outputs(call, name);
  }

  Map update(const Call& call) override { return create(call); }

  void destroy(const Call& call) override {
    Client& client = enter(call);
    const std::string name = name_of(call);
    const Map role = {{"RoleName", name}};
    retry_while({"DeleteConflict"}, listing_lag(), [&] {
      ask(client, "RemoveRoleFromInstanceProfile", {{"RoleName", name}, {"InstanceProfileName", name}});
      ask(client, "DeleteInstanceProfile", {{"InstanceProfileName", name}});
      for (const Value& policy : ask_all(client, "ListRolePolicies", role, "PolicyNames"))
        ask(client, "DeleteRolePolicy", {{"RoleName", name}, {"PolicyName", policy}});
      for (const Value& policy : ask_all(client, "ListAttachedRolePolicies", role, "AttachedPolicies"))
        ask(client, "DetachRolePolicy", {{"RoleName", name}, {"PolicyArn", policy["PolicyArn"]}});
      ask(client, "DeleteRole", role);
    });
  }

 private:
  static void change(Client& client, const std::string& action, Map parameters, const Map& more) {
    parameters.update(more);
    retry_while({"NoSuchEntity"}, listing_lag(), [&] { client.query("iam", action, parameters); });
  }

  static Reading read_role(Client& client, const Call& call) {
    if (call.outputs["id"].is_null()) return {.exists = false};
    const std::string name = name_of(call);
    Value policy, profile;
    auto look = [&] {
      parallel_for(2, 2, [&](size_t i) {
        if (i == 0) policy = ask(client, "GetRolePolicy", {{"RoleName", name}, {"PolicyName", kPolicyName}});
        if (i == 1) profile = find_profile(client, call, name);
      });
      return policy.is_null() || profile["Roles"].list().empty() ? Value() : policy;
    };
    const bool is_whole = !look_past_lag(call.outputs["created"], look).is_null();
    const bool exists = !policy.is_null() || !profile.is_null() || call.outputs["attempted"].boolean() ||
                        !ask(client, "GetRole", {{"RoleName", name}}).is_null();
    return {.exists = exists,
            .outputs = {{"policy", is_whole ? parse_json(percent_decoded(policy["PolicyDocument"].text())) : Value()}}};
  }

  static Value find_profile(Client& client, const Call& call, const std::string& name) {
    for (const Value& profile : survey_iam(client, call.deployment, "InstanceProfiles")) {
      if (profile["InstanceProfileName"].text() == name && !profile["Roles"].list().empty()) return profile;
    }
    return ask(client, "GetInstanceProfile", {{"InstanceProfileName", name}})["InstanceProfile"];
  }

  std::vector<Reading> read_at(Client& client, std::span<const Call> calls) override {
    std::vector<Reading> readings(calls.size());
    parallel_for(calls.size(), calls.size(), [&](size_t i) { readings[i] = read_role(client, calls[i]); });
    return readings;
  }

  Preview look_ahead(const Call& call) override {
    if (call.outputs["id"].is_null() || !call.inputs.known() ||
        call.outputs["policy"] == policy_for(client_at(Place::of(call.inputs)), call))
      return {};
    return {.differences = {"its policy or its instance profile is not as the file has it"}};
  }
};

}  // namespace

std::unique_ptr<ResourceType> role_type() { return std::make_unique<Role>(); }

}  // namespace ingot::aws
