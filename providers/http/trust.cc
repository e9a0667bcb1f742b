#include "providers/http/trust.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <map>
#include <memory>
#include <mutex>

#include "base/error.h"

namespace ingot {
namespace {

// What cannot be read is not trusted, which the handshake then reports.
X509_STORE* load(const Trust& trust) {
  X509_STORE* store = X509_STORE_new();
  const std::unique_ptr<BIO, decltype(&BIO_free)> more(
      BIO_new_mem_buf(trust.more.data(), static_cast<int>(trust.more.size())), BIO_free);
  if (!store || !more) throw Error("OpenSSL cannot hold certificates");
  if (!trust.file.empty()) X509_STORE_load_file(store, trust.file.c_str());
  if (!trust.folder.empty()) X509_STORE_load_path(store, trust.folder.c_str());
  while (X509* certificate = PEM_read_bio_X509_AUX(more.get(), nullptr, nullptr, nullptr)) {
    X509_STORE_add_cert(store, certificate);
    X509_free(certificate);
  }
  // As in libcurl, an intermediate authority may be trusted without its root.
  X509_STORE_set_flags(store, X509_V_FLAG_TRUSTED_FIRST | X509_V_FLAG_PARTIAL_CHAIN);
  ERR_clear_error();
  return store;
}

}  // namespace

void Trust::apply(void* context) const {
  static std::mutex mutex;
  static std::map<Trust, X509_STORE*> stores;
  const std::lock_guard lock(mutex);
  X509_STORE*& store = stores[*this];
  if (!store) store = load(*this);
  SSL_CTX_set1_cert_store(static_cast<SSL_CTX*>(context), store);
}

}  // namespace ingot
