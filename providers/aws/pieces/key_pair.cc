// `aws.key`: a key pair, for images that read no user data. It holds the input `key`, or else one of its creator's.
#include "base/encoding.h"
#include "base/hash.h"
#include "providers/aws/compute/layout.h"
#include "providers/aws/pieces/ec2_piece.h"
#include "providers/aws/pieces/pieces.h"
#include "providers/cloud/api_time.h"
#include "providers/cloud/lag.h"
#include "providers/cloud/node_login.h"

namespace ingot::aws {
namespace {

constexpr Kind kKeyPairs{"DescribeKeyPairs", "keySet", "keyName", "key-name"};
constexpr const char* kDigestTag = "ingot-public-key";

std::string key_for(const Call& call) {
  if (call.inputs["key"].is_text()) return call.inputs["key"].text();
  const auto own = own_keys(call.deployment, Map{{"key", call.inputs["identity"]}});
  for (const auto& [key, file] : own) {
    if (fits_key_pair(key)) return key;
  }
  throw InvalidInput(
      own.empty() ? "you have no SSH key, so nobody could log in to a new node"
                  : "an EC2 key pair needs an ed25519 or RSA key, and you have none",
      "make one with `ssh-keygen -t ed25519`, name one as `ssh: { key: FILE }`, or list keys under `team`");
}

class KeyPair : public Ec2Piece {
 public:
  KeyPair()
      : Ec2Piece(
            {.type = "aws.key", .inputs = {{.name = "key", .internal = true}, {.name = "identity", .internal = true}}},
            kKeyPairs, "keyPairId", {"key"}) {}

 private:
  Preview look_ahead(const Call& call) override {
    if (call.outputs["id"].is_null()) key_for(call);
    return Ec2Piece::look_ahead(call);
  }

  static void import_key(Client& client, const Call& call, const Value& name) {
    Map tags = wanted_tags(call);
    tags.set(kDigestTag, sha256(key_for(call)));
    const Map parameters = {{"KeyName", name},
                            {"PublicKeyMaterial", to_base64(key_for(call))},
                            {"TagSpecification", List{tag_specification("key-pair", tags)}}};
    unless_code({"InvalidKeyPair.Duplicate"}, [&] { client.ec2("ImportKeyPair", parameters); });
  }

  void make(Client& client, const Call& call) override { import_key(client, call, unique_name(call)); }

  // Under the same name, so that no node changes. One that left the team must not get into new nodes.
  Map complete(Client& client, const Call& call, const Value& pair) override {
    auto is_wanted = [&](const Value& one) { return tags_of(one)[kDigestTag].text() == sha256(key_for(call)); };
    if (call.inputs["key"].is_null() || is_wanted(pair)) return {};
    call.note({{"created", epoch_seconds()}});
    call.commit();
    remove(client, call, pair);
    wait_for("the new key pair", std::chrono::minutes(5), [&] {
      import_key(client, call, pair["keyName"]);
      return is_wanted(look(client, call));
    });
    return {};
  }

  void remove(Client& client, const Call&, const Value& pair) override {
    client.ec2("DeleteKeyPair", {{"KeyName", pair["keyName"]}});
  }
};

}  // namespace

std::unique_ptr<ResourceType> key_pair_type() { return std::make_unique<KeyPair>(); }

}  // namespace ingot::aws
