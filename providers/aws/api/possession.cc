#include "providers/aws/api/possession.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/pem.h>

#include "base/encoding.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/text.h"
#include "providers/cloud/api_time.h"

namespace ingot::aws {
namespace {

template <typename T, typename Result>
auto owned(T* object, Result (*release)(T*)) {
  if (!object) throw Error("the key of the `aws login` session cannot be used", "run `aws login`");
  return std::unique_ptr<T, Result (*)(T*)>(object, release);
}

std::string encoded(std::string_view bytes) {
  return replace_all(replace_all(replace_all(to_base64(bytes), "+", "-"), "/", "_"), "=", "");
}

std::string padded(const BIGNUM* number) {
  unsigned char bytes[32] = {};
  BN_bn2binpad(number, bytes, sizeof bytes);
  return {std::begin(bytes), std::end(bytes)};
}

std::string coordinate(const EVP_PKEY* key, const char* name) {
  BIGNUM* number = nullptr;
  EVP_PKEY_get_bn_param(key, name, &number);
  return encoded(padded(owned(number, BN_free).get()));
}

std::string signature(EVP_PKEY* key, std::string_view message) {
  const auto context = owned(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  unsigned char der[80];
  size_t size = sizeof der;
  const bool made = EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key) == 1 &&
                    EVP_DigestSign(context.get(), der, &size, reinterpret_cast<const unsigned char*>(message.data()),
                                   message.size()) == 1;
  const unsigned char* start = der;
  const auto pair = owned(made ? d2i_ECDSA_SIG(nullptr, &start, static_cast<long>(size)) : nullptr, ECDSA_SIG_free);
  return padded(ECDSA_SIG_get0_r(pair.get())) + padded(ECDSA_SIG_get0_s(pair.get()));
}

}  // namespace

std::string proof_of_possession(const std::string& private_key, const std::string& url) {
  const auto text = owned(BIO_new_mem_buf(private_key.data(), static_cast<int>(private_key.size())), BIO_free);
  const auto key = owned(PEM_read_bio_PrivateKey(text.get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
  const Map public_key{{"kty", "EC"},
                       {"x", coordinate(key.get(), OSSL_PKEY_PARAM_EC_PUB_X)},
                       {"y", coordinate(key.get(), OSSL_PKEY_PARAM_EC_PUB_Y)},
                       {"crv", "P-256"}};
  const Map header{{"typ", "dpop+jwt"}, {"alg", "ES256"}, {"jwk", public_key}};
  const std::string uuid =
      cat(random_hex(8), '-', random_hex(4), "-4", random_hex(3), "-8", random_hex(3), '-', random_hex(12));
  const Map claims{{"htm", "POST"}, {"htu", url}, {"iat", epoch_seconds()}, {"jti", uuid}};
  const std::string message = cat(encoded(to_json(header)), '.', encoded(to_json(claims)));
  return cat(message, '.', encoded(signature(key.get(), message)));
}

}  // namespace ingot::aws
