// One of AWS's services: its protocols, and what is put right between attempts.
#pragma once

#include <atomic>

#include "providers/aws/api/client.h"
#include "providers/aws/api/endpoints.h"
#include "providers/cloud/api_caller.h"

namespace ingot::aws {

// What every call with one profile goes by.
struct Surroundings {
  Profile profile;
  std::string region;  // may be empty
  Downloads downloads;

  Surroundings with(Profile other) const { return {std::move(other), region, downloads}; }
  Surroundings in(std::string other) const { return {profile, std::move(other), downloads}; }
};

// Gives the credentials to sign with. It is told of those that AWS has just refused, if any.
using Signer = std::function<Credentials(const Credentials* refused)>;

class Service {
 public:
  // With no signer, requests are not signed.
  Service(const Surroundings& surroundings, std::string_view name, Signer signer = {}, const std::string& custom = {});

  const Endpoint& endpoint() const { return endpoint_; }
  Value query(std::string_view action, const Map& parameters, Repeat repeat = Repeat::safe);
  Value json(std::string_view action, const Map& parameters, Repeat repeat = Repeat::safe);
  Value rest_json(std::string_view action, RestRequest request);

  struct Call {
    std::string_view action;
    const RestRequest& request;
    std::function<Endpoint()> endpoint;  // if it is not the service's own
    // Sees each answer first, and may leave it to the usual judgement. If it throws, the answer was garbled.
    std::function<std::optional<ApiVerdict>(const HttpResponse&)> read;
  };
  HttpResponse send(const Call& call);

 private:
  ApiVerdict judge_signature(ApiVerdict verdict, const HttpResponse& response, int64_t skew, const Credentials& used);

  const ServiceFacts& facts_;
  const Endpoint endpoint_;
  const Signer signer_;
  ApiCaller caller_;
  std::atomic<int64_t> skew_ = 0;  // how far the service's clock is ahead, in seconds
};

}  // namespace ingot::aws
