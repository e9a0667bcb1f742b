// Buckets. rclone gets Ingot's credentials, as they are renewed, through a file in memory.
#include <algorithm>
#include <condition_variable>
#include <thread>

#include "base/as_list.h"
#include "base/hash.h"
#include "base/json.h"
#include "providers/aws/api/client.h"
#include "providers/aws/api/profile.h"
#include "providers/cloud/api_time.h"
#include "providers/transfer/memory_file.h"
#include "providers/transfer/remote.h"

namespace ingot::transfer {
namespace {

// As a credential_process prints them. They claim to end soon, so that rclone comes back for the next.
std::string current_credentials(aws::Client& client) {
  constexpr int64_t kLongestUse = 60;
  const aws::Credentials keys = client.credentials();
  const int64_t now = epoch_seconds();
  const int64_t use = keys.expires > now ? std::min(kLongestUse, (keys.expires - now) / 4) : kLongestUse;
  return to_json(Map{{"Version", 1},
                     {"AccessKeyId", keys.key_id},
                     {"SecretAccessKey", keys.secret},
                     {"SessionToken", keys.token},
                     {"Expiration", format_timestamp(now + use)}});
}

class CredentialFeed {
 public:
  explicit CredentialFeed(aws::Client& client)
      : file_(current_credentials(client)),
        thread_([this, &client](const std::stop_token& stop) { feed(client, stop); }) {}
  std::string path() const { return file_.path(); }

 private:
  void feed(aws::Client& client, const std::stop_token& stop) const {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any pause;
    while (!pause.wait_for(lock, stop, std::chrono::milliseconds(500), [&] { return stop.stop_requested(); })) {
      try {
        file_.replace(current_credentials(client));
      } catch (const Error&) {
        continue;  // the user may yet sign in again, and rclone reports what it could not move
      }
    }
  }

  MemoryFile file_;
  std::jthread thread_;
};

// Under KMS an ETag is no MD5, and rclone must be told so or it takes every file for corrupt.
void add_encryption(aws::Client& client, const std::string& bucket, Remote& remote) {
  Value rules;
  try {
    rules = aws::parse_xml(client.s3(bucket, {.query = {{"encryption", ""}}}).body)["Rule"];
  } catch (const Error&) {
    return;  // not every store has this, and not everyone may read it
  }
  for (const Value& rule : as_list(rules)) {
    const Value& usual = rule["ApplyServerSideEncryptionByDefault"];
    if (usual["SSEAlgorithm"].text() != "aws:kms") continue;
    remote.settings["server_side_encryption"] = "aws:kms";
    remote.settings["sse_kms_key_id"] = usual["KMSMasterKeyID"].text();
  }
}

}  // namespace

Remote bucket_remote(const std::string& bucket, const std::string& region, const std::string& profile) {
  aws::Client& client = aws::client_at({region, profile});
  client.s3(bucket, {.query = {{"list-type", 2}, {"max-keys", 1}}});
  const aws::Client::BucketHome home = client.bucket_home(bucket);
  const auto feed = std::make_shared<CredentialFeed>(client);
  const std::string own_profile = "ingot-" + random_hex(8);
  Remote remote{.identity = cat(home.url, ' ', profile),
                .root = bucket + '/',
                .settings = {{"type", "s3"},
                             {"provider", client.custom_endpoint("s3").empty() ? "AWS" : "Other"},
                             {"endpoint", home.url},
                             {"region", home.region},
                             {"force_path_style", home.path_style ? "true" : "false"},
                             {"env_auth", "true"},
                             {"profile", own_profile},
                             {"no_check_bucket", "true"},
                             {"chunk_size", "16M"}},
                .aws_config = cat("[profile ", own_profile, "]\ncredential_process = cat ", feed->path(), '\n'),
                .ca_bundle = aws::Profile(profile).ca_bundle(),
                .upkeep = feed};
  add_encryption(client, bucket, remote);
  return remote;
}

}  // namespace ingot::transfer
