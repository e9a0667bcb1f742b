#include "providers/http/http.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <climits>
#include <mutex>

#include "base/digest.h"
#include "base/error.h"
#include "base/files.h"
#include "engine/retry.h"
#include "providers/http/exchange.h"
#include "providers/http/trust.h"
#include "providers/http/web_address.h"

namespace ingot {
namespace {

constexpr size_t kLargestBody = 64 << 20, kLargestHead = 256 << 10;
constexpr int kMostRedirects = 10;
constexpr long kStallSeconds = 60, kSlowestBytesPerSecond = 100;

// A libcurl handle on loan. It keeps its connections open for the next borrower.
class Handle {
 public:
  Handle() {
    const std::lock_guard lock(pool().mutex);
    if (pool().idle.empty()) {
      curl_ = curl_easy_init();
      if (!curl_) throw Error("cannot start libcurl");
    } else {
      curl_ = pool().idle.back();
      pool().idle.pop_back();
    }
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    curl_easy_reset(curl_);
    const std::lock_guard lock(pool().mutex);
    pool().idle.push_back(curl_);
  }

  CURL* get() const { return curl_; }
  void set(CURLoption option, auto value) const {
    if (const CURLcode code = curl_easy_setopt(curl_, option, value); code != CURLE_OK)
      throw Error(cat("libcurl refuses its option ", static_cast<int>(option), ": ", curl_easy_strerror(code)));
  }
  template <typename T>
  T info(CURLINFO what) const {
    T value{};
    curl_easy_getinfo(curl_, what, &value);
    return value;
  }

 private:
  struct Pool {
    std::mutex mutex;
    std::vector<CURL*> idle;
  };
  static Pool& pool() {
    static Pool shared;
    return shared;
  }

  CURL* curl_ = nullptr;
};

bool is_success(long status) { return status / 100 == 2; }

// An answer as it arrives. No exception may pass through libcurl, so one is kept for later.
struct Reception {
  const Handle& handle;
  const HttpRequest& request;
  HttpResponse response;
  size_t head_size = 0;
  std::exception_ptr failure;

  void take_header(std::string_view line) {
    head_size += line.size();
    if (head_size > kLargestHead) throw too_large();
    if (line.starts_with("HTTP/")) return response.headers.clear();
    const size_t colon = line.find(':');
    if (colon == std::string_view::npos) return;
    std::string& value = response.headers[lower(line.substr(0, colon))];
    value += cat(value.empty() ? "" : ", ", trim(line.substr(colon + 1)));
  }

  void take_body(std::string_view piece) {
    if (request.sink && is_success(handle.info<long>(CURLINFO_RESPONSE_CODE))) return request.sink(piece);
    if (response.body.size() + piece.size() > kLargestBody) throw too_large();
    response.body += piece;
  }

  Error too_large() const { return Error(cat("the answer from ", WebAddress(request.url).shown(), " is too large")); }

  template <void (Reception::*Take)(std::string_view)>
  static size_t callback(char* bytes, size_t, size_t size, void* pointer) {
    auto& self = *static_cast<Reception*>(pointer);
    try {
      (self.*Take)({bytes, size});
      return size;
    } catch (...) {
      self.failure = std::current_exception();
      return 0;
    }
  }
};

void set_route(const Handle& handle, const Downloads& downloads) {
  if (!downloads.proxy.empty()) handle.set(CURLOPT_PROXY, downloads.proxy.c_str());
  if (!downloads.no_proxy.empty()) handle.set(CURLOPT_NOPROXY, join(downloads.no_proxy, ",").c_str());
}

Trust trust_of(const Handle& handle, const Downloads& downloads) {
  auto built_in = [&](CURLINFO what) {
    const char* path = handle.info<char*>(what);
    return std::string(path ? path : "");
  };
  // libcurl itself ignores SSL_CERT_FILE.
  const std::string chosen = env("SSL_CERT_FILE");
  return {chosen.empty() ? built_in(CURLINFO_CAINFO) : chosen, built_in(CURLINFO_CAPATH), downloads.ca_bundle};
}

void set_trust(const Handle& handle, const Trust& trust) {
  for (const CURLoption option : {CURLOPT_CAINFO, CURLOPT_CAPATH, CURLOPT_PROXY_CAINFO, CURLOPT_PROXY_CAPATH})
    handle.set(option, nullptr);
  handle.set(CURLOPT_SSL_CTX_DATA, &trust);
  handle.set(
      CURLOPT_SSL_CTX_FUNCTION, +[](CURL*, void* context, void* pointer) {
        try {
          static_cast<const Trust*>(pointer)->apply(context);
          return CURLE_OK;
        } catch (const std::exception&) {
          return CURLE_SSL_CACERT_BADFILE;
        }
      });
}

void set_method(const Handle& handle, const HttpRequest& request) {
  if (request.method == "HEAD") return handle.set(CURLOPT_NOBODY, 1L);
  if (request.method == "GET") return;
  handle.set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  handle.set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
  handle.set(CURLOPT_POSTFIELDS, request.body.data());
}

using HeaderList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

HeaderList header_list(const Strings& headers) {
  HeaderList list(nullptr, curl_slist_free_all);
  for (const std::string& header : headers) {
    if (header.find_first_of("\r\n") != std::string::npos)
      throw Error(cat("the header ", printable(header.substr(0, header.find_first_of(":\r\n"))), " has a line break"));
    list.reset(curl_slist_append(list.release(), header.c_str()));
  }
  return list;
}

// libcurl would call every body a form, and ask leave before it sends a long one.
Strings without_defaults(Strings headers) {
  if (std::ranges::none_of(headers, [](const std::string& line) { return lower(line).starts_with("content-type:"); }))
    headers.emplace_back("Content-Type:");
  headers.emplace_back("Expect:");
  return headers;
}

// libcurl sends a request again by itself if a reused connection gives no answer, and asks here before each sending.
struct Sendings {
  int allowed, made = 0;

  static int callback(void* pointer, char*, char*, int, int) {
    auto& self = *static_cast<Sendings*>(pointer);
    return ++self.made > self.allowed ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
  }
};

[[noreturn]] void fail(const WebAddress& address, CURLcode code, std::string_view detail, bool sent) {
  constexpr std::array kPassing = {CURLE_COULDNT_RESOLVE_PROXY,
                                   CURLE_COULDNT_RESOLVE_HOST,
                                   CURLE_COULDNT_CONNECT,
                                   CURLE_OPERATION_TIMEDOUT,
                                   CURLE_SSL_CONNECT_ERROR,
                                   CURLE_GOT_NOTHING,
                                   CURLE_SEND_ERROR,
                                   CURLE_RECV_ERROR,
                                   CURLE_PARTIAL_FILE,
                                   CURLE_HTTP2,
                                   CURLE_HTTP2_STREAM};
  // libcurl quotes the whole address of a proxy that it cannot parse.
  if (detail.empty() || detail.contains('@')) detail = curl_easy_strerror(code);
  if (code == CURLE_ABORTED_BY_CALLBACK) detail = "the connection closed with no answer";
  const std::string reason = printable(trim(detail)), message = cat("cannot fetch ", address.shown(), ": ", reason);
  if (sent || std::ranges::contains(kPassing, code))
    throw NetworkError(message, "behind a firewall, set `proxy` or a mirror", reason, sent);
  throw Error(message, code == CURLE_PEER_FAILED_VERIFICATION
                           ? "if your organisation signs its own certificates, name their authority in `ca_bundle`"
                           : "");
}

bool is_redirect(const HttpResponse& response) {
  constexpr std::array kRedirects = {301, 302, 303, 307, 308};
  return std::ranges::contains(kRedirects, response.status) && response.headers.contains("location");
}

// Not left to libcurl, which passes on every header but two. Any header, and any body, may hold a credential.
void redirect(HttpRequest& request, const HttpResponse& response) {
  const WebAddress from(request.url);
  request.url = from.resolve(response.headers.at("location"));
  const WebAddress to(request.url);
  if (from.is_secure() && !to.is_secure())
    throw Error(cat(from.shown(), " redirects to ", to.shown(), ", which is not encrypted"));
  if (request.method != "HEAD" && (response.status == 303 || (response.status < 303 && request.method == "POST"))) {
    request.method = "GET";
    request.body.clear();
  }
  if (to.origin() == from.origin()) return;
  if (!request.body.empty()) throw Error(cat(from.shown(), " redirects what was sent to another host, ", to.origin()));
  std::erase_if(request.headers, [](const std::string& header) {
    const std::string name = lower(header.substr(0, header.find(':')));
    return name != "accept" && name != "range";
  });
}

}  // namespace

HttpResponse exchange(const HttpRequest& request, const Downloads& downloads, const Delivery& delivery) {
  const WebAddress address(request.url);
  const HeaderList headers = header_list(delivery.verbatim ? without_defaults(request.headers) : request.headers);
  std::array<char, CURL_ERROR_SIZE> detail{};
  const Handle handle;
  Reception reception{handle, request};
  handle.set(CURLOPT_URL, request.url.c_str());
  handle.set(CURLOPT_USERAGENT, "ingot");
  handle.set(CURLOPT_HTTPHEADER, headers.get());
  handle.set(CURLOPT_ERRORBUFFER, detail.data());
  handle.set(CURLOPT_NOSIGNAL, 1L);
  handle.set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  handle.set(CURLOPT_CONNECTTIMEOUT, static_cast<long>(delivery.connect_limit.count()));
  handle.set(CURLOPT_LOW_SPEED_TIME, kStallSeconds);
  handle.set(CURLOPT_LOW_SPEED_LIMIT, kSlowestBytesPerSecond);
  handle.set(CURLOPT_TIMEOUT, request.sink ? 0L : static_cast<long>(delivery.limit.count()));
  handle.set(CURLOPT_HEADERFUNCTION, &Reception::callback<&Reception::take_header>);
  handle.set(CURLOPT_WRITEFUNCTION, &Reception::callback<&Reception::take_body>);
  for (const CURLoption option : {CURLOPT_HEADERDATA, CURLOPT_WRITEDATA}) handle.set(option, &reception);
  set_method(handle, request);
  set_route(handle, downloads);
  const Trust trust = trust_of(handle, downloads);
  set_trust(handle, trust);
  if (delivery.direct) handle.set(CURLOPT_PROXY, "");
  handle.set(CURLOPT_PATH_AS_IS, delivery.verbatim ? 1L : 0L);
  handle.set(CURLOPT_FRESH_CONNECT, delivery.new_connection ? 1L : 0L);
  Sendings sendings{delivery.verbatim ? 1 : INT_MAX};
  handle.set(CURLOPT_PREREQFUNCTION, &Sendings::callback);
  handle.set(CURLOPT_PREREQDATA, &sendings);

  const CURLcode code = curl_easy_perform(handle.get());
  if (reception.failure) std::rethrow_exception(reception.failure);
  if (code != CURLE_OK) fail(address, code, detail.data(), sendings.made > 0);
  reception.response.status = static_cast<int>(handle.info<long>(CURLINFO_RESPONSE_CODE));
  return std::move(reception.response);
}

HttpResponse fetch(const HttpRequest& request, const Downloads& downloads) {
  HttpRequest next = request;
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    HttpResponse response = exchange(next, downloads);
    if (!is_redirect(response)) return response;
    redirect(next, response);
  }
  throw Error(cat(WebAddress(request.url).shown(), " redirects more than ", kMostRedirects, " times"));
}

std::string digest_of_download(const std::string& url, const Downloads& downloads) {
  return with_retries([&] {
    Digest digest("sha256");
    const HttpResponse response =
        fetch({.url = url, .sink = [&](std::string_view piece) { digest.add(piece); }}, downloads);
    if (response.status == 200) return digest.hex();
    const std::string message = cat(WebAddress(url).shown(), " answered with the HTTP status ", response.status);
    if (response.status >= 500) throw TransientError(message);
    throw Error(message);
  });
}

}  // namespace ingot
