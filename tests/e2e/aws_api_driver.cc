// Lets the tests call the AWS client: a JSON list of calls comes in, and the list of their outcomes goes out.
#include <unistd.h>

#include "base/encoding.h"
#include "base/json.h"
#include "base/parallel.h"
#include "providers/aws/api/signature.h"

namespace ingot::aws {
namespace {

Repeat repeat_of(const Value& call) { return call["once"].boolean() ? Repeat::never : Repeat::safe; }

RestRequest rest_request(const Value& call) {
  return {call["method"].is_null() ? "GET" : call["method"].text(),
          call["path"].text(),
          call["query"].map(),
          call["headers"].map(),
          *from_base64(call["body"].text()),
          repeat_of(call)};
}

Value answer(const Value& call) {
  const std::string &what = call["do"].text(), &service = call["service"].text(), &action = call["action"].text();
  const std::string &region = call["region"].text(), &profile = call["profile"].text(), &bucket = call["bucket"].text();
  const Map& parameters = call["parameters"].map();
  Client& client = client_at({region, profile});
  if (what == "query") return client.query(service, action, parameters, repeat_of(call));
  if (what == "all") return client.ec2_all(action, parameters, call["list"].text());
  if (what == "json") return client.json(service, action, parameters, repeat_of(call));
  if (what == "efs") return client.efs(rest_request(call));
  if (what == "s3") return client.s3(bucket, rest_request(call)).body;
  if (what == "region") return default_region(profile);
  if (what == "xml") return parse_xml(call["text"].text());
  if (what == "sleep") return usleep(call["ms"].integer() * 1000);
  if (what == "credentials") {
    const Credentials found = client.credentials();
    return Strings{found.key_id, found.secret, found.token};
  }
  const Profile settings(profile);
  const Endpoint endpoint = bucket_endpoint(settings, endpoint_of(settings, service, region), bucket);
  if (what == "endpoint") return Strings{endpoint.url, endpoint.region};
  const Strings keys = call["keys"].texts();
  const HttpRequest wire =
      signed_request(rest_request(call), endpoint, service, {keys[0], keys[1], keys[2]}, call["time"].integer());
  return Map{{"url", wire.url}, {"headers", wire.headers}};
}

Value outcome(const Value& call) {
  try {
    return Map{{"answer", answer(call)}};
  } catch (const ApiError& error) {
    return Map{{"error", error.what()}, {"status", error.status}, {"code", error.code}, {"in_doubt", error.in_doubt}};
  } catch (const Error& error) {
    return Map{{"error", error.what()}};
  }
}

}  // namespace
}  // namespace ingot::aws

int main() {  // NOLINT(bugprone-exception-escape): a test that breaks it fails
  using namespace ingot;
  const Value order = parse_json(read_all(STDIN_FILENO));
  const List& calls = order["calls"].list();
  List outcomes(calls.size());
  parallel_for(calls.size(), order["threads"].integer(), [&](size_t at) { outcomes[at] = aws::outcome(calls[at]); });
  write_all(STDOUT_FILENO, to_json(outcomes));
}
