#include "providers/aws/api/signature.h"

#include <openssl/hmac.h>

#include <algorithm>

#include "base/encoding.h"
#include "base/hash.h"
#include "base/url.h"
#include "providers/cloud/api_time.h"

namespace ingot::aws {
namespace {

std::string escaped(std::string_view text) { return replace_all(form_escaped(text), "+", "%20"); }

std::string escaped_path(std::string_view path) { return replace_all(escaped(path), "%2F", "/"); }

std::string normal_path(const std::string& path) {
  // A path of nothing but slashes would stay as it is.
  std::string normal = fs::path("/." + path).lexically_normal();
  if (normal.size() > 1 && normal.ends_with('/') && !path.ends_with('/')) normal.pop_back();
  return normal;
}

std::string wire_text(const Value& value) {
  if (value.kind() == Value::Kind::boolean) return value.boolean() ? "true" : "false";
  return value.kind() == Value::Kind::integer ? cat(value.integer()) : value.str();
}

std::string hmac(std::string_view key, std::string_view message) {
  unsigned char mac[32];
  if (!HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
            reinterpret_cast<const unsigned char*>(message.data()), message.size(), mac, nullptr)) {
    throw Error("OpenSSL cannot compute HMAC-SHA256");
  }
  return {std::begin(mac), std::end(mac)};
}

using Headers = std::map<std::string, std::string>;

std::string authorization(const std::string& request_line, const Headers& headers, const std::string& body_digest,
                          const Strings& scope, const Credentials& credentials) {
  std::string listed;
  Strings names;
  for (const auto& [name, value] : headers) {
    listed += cat(name, ':', join(words(value), " "), '\n');
    names.push_back(name);
  }
  const std::string canonical = cat(request_line, '\n', listed, '\n', join(names, ";"), '\n', body_digest);
  std::string key = "AWS4" + credentials.secret;
  for (const std::string& part : scope) key = hmac(key, part);
  const std::string message =
      cat("AWS4-HMAC-SHA256\n", headers.at("x-amz-date"), '\n', join(scope, "/"), '\n', sha256(canonical));
  return cat("AWS4-HMAC-SHA256 Credential=", credentials.key_id, '/', join(scope, "/"),
             ", SignedHeaders=", join(names, ";"), ", Signature=", to_hex(hmac(key, message)));
}

}  // namespace

std::string query_string(const Map& parameters) {
  std::map<std::string, std::string> sorted;
  for (const auto& [name, value] : parameters) {
    if (!value.is_null()) sorted[escaped(name)] = escaped(wire_text(value));
  }
  std::string text;
  for (const auto& [name, value] : sorted) text += cat(text.empty() ? "" : "&", name, '=', value);
  return text;
}

HttpRequest signed_request(const RestRequest& request, const Endpoint& endpoint, std::string_view service,
                           const Credentials& credentials, int64_t now) {
  const Url base(endpoint.url);
  std::string path = base.path + escaped_path(request.path);
  if (path.empty()) path = "/";
  const std::string query = query_string(request.query);
  Headers headers{{"host", base.authority}};
  for (const auto& [name, value] : request.headers) {
    if (!value.is_null()) headers[lower(name)] = trim(wire_text(value));
  }
  if (!credentials.key_id.empty()) {
    const std::string body_digest = sha256(request.body);
    headers["x-amz-date"] = format_timestamp(now, "%Y%m%dT%H%M%SZ");
    if (!credentials.token.empty()) headers["x-amz-security-token"] = credentials.token;
    if (service == "s3") headers["x-amz-content-sha256"] = body_digest;
    // Every service but S3 signs the path in its normal form, and escaped twice.
    const std::string signed_path = service == "s3" ? path : escaped_path(normal_path(path));
    const Strings scope{format_timestamp(now, "%Y%m%d"), endpoint.region, std::string(service), "aws4_request"};
    headers.emplace("authorization", authorization(cat(request.method, '\n', signed_path, '\n', query), headers,
                                                   body_digest, scope, credentials));
  }
  HttpRequest wire{
      .url = cat(base.origin(), path, query.empty() ? "" : "?", query), .method = request.method, .body = request.body};
  // To libcurl, `name;` is a header with no value, and `name:` is none at all.
  for (const auto& [name, value] : headers) wire.headers.push_back(cat(name, value.empty() ? ";" : ": ", value));
  return wire;
}

}  // namespace ingot::aws
