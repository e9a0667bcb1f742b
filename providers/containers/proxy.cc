#include "providers/containers/proxy.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/url.h"
#include "base/wait.h"
#include "providers/containers/daemon.h"
#include "providers/containers/folders.h"

namespace ingot::containers {
namespace {

constexpr uint16_t kPort = 28128;  // not a usual one, which a proxy on all of the host's addresses might hold

// Hosts that would lend a container this machine's identity: loopback, link-local and the clouds' metadata services.
// The last four patterns refuse IPv6 literals and the short, octal and hexadecimal spellings of any IPv4 address.
constexpr std::string_view kRefusedHosts = R"(^(0|127|169\.254)\.[0-9.]*$
^(100\.100\.100\.200|168\.63\.129\.16)\.?$
(^|\.)(localhost|localhost\.localdomain|ip6-localhost|ip6-loopback)\.?$
^(metadata|metadata\.goog|instance-data|(metadata|instance-data)\..*internal)\.?$
:
^[0-9]+(\.[0-9]+){0,2}\.?$
^([0-9]+\.)*0[0-9]+(\.[0-9]+)*\.?$
^([0-9]+\.)*0x[0-9a-fx.]*$
)";

Daemon proxy_daemon(const fs::path& folder, const Network& network) { return {folder, network.bridge + "-proxy"}; }

std::string first_set(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (std::string value = env(name); !value.empty()) return value;
  }
  return {};
}

bool is_host_name(std::string_view text) {
  return !text.empty() &&
         std::ranges::all_of(text, [](unsigned char c) { return isalnum(c) || c == '.' || c == '-' || c == '_'; });
}

std::string settings(const Network& network) {
  const std::string upstream = upstream_settings(first_set({"https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY"}),
                                                 cat(first_set({"no_proxy", "NO_PROXY"}), ',', network.subnet.text()));
  return cat("Listen ", network.address(kHostSlot), "\nPort ", kPort, "\nAllow ", network.subnet.text(), R"(
User 65534
Group 65534
MaxClients 2000
Timeout 600
LogLevel Critical
Filter "refused-hosts"
FilterExtended Yes
)",
             upstream);
}

}  // namespace

std::string upstream_settings(std::string_view url, std::string_view exceptions) {
  if (url.empty()) return {};
  if (url.starts_with("http://")) url.remove_prefix(std::string_view("http://").size());
  const bool other_scheme = url.contains("://");
  const size_t at = url.rfind('@');
  std::string login = at == std::string_view::npos ? "" : percent_decoded(url.substr(0, at));
  if (at != std::string_view::npos) url.remove_prefix(at + 1);
  Strings server = split(url.substr(0, url.find('/')), ':');
  if (server.size() == 1) server.emplace_back("80");
  if (other_scheme || server.size() != 2 || !is_host_name(server[0]) || !parse_integer(server[1]) ||
      login.find_first_of("@\r\n") != std::string::npos) {
    // The value is not shown, since it may hold a password.
    throw Error("sandboxes cannot use the proxy that https_proxy or http_proxy names",
                "write it as http://HOST:PORT or http://USER:PASSWORD@HOST:PORT, with no @ in the password");
  }
  if (!login.empty()) login += login.contains(':') ? "@" : ":@";

  std::string out = cat("Upstream http ", login, server[0], ':', server[1], '\n');
  for (const std::string& exception : words(replace_all(exceptions, ",", " "))) {
    if (exception == "*") return {};
    const std::string domain = exception.substr(std::min(exception.find_first_not_of("*."), exception.size()));
    if (Subnet::parse(exception)) {
      out += cat("Upstream none \"", exception, "\"\n");
    } else if (is_host_name(domain)) {
      out += cat("Upstream none \"", domain, "\"\nUpstream none \".", domain, "\"\n");
    }
  }
  return out;
}

void start_proxy(const fs::path& folder, const Network& network) {
  const Daemon daemon = proxy_daemon(folder, network);
  if (!daemon.wanted() || !daemon.running()) {
    make_folder(folder);
    write_file(folder / "refused-hosts", kRefusedHosts, 0600, Durability::cached);
    write_file(folder / "tinyproxy.conf", settings(network), 0600, Durability::cached);
    daemon.launch({"tinyproxy", "-d", "-c", folder / "tinyproxy.conf"});
  }
  const bool settled =
      wait_until(std::chrono::seconds(30), [&] { return !daemon.running() || network.answers(kHostSlot, kPort); });
  if (!settled || !daemon.running()) {
    throw Error(cat("the sandboxes' proxy does not answer at ", proxy_url(network), '\n', daemon.end_of_log()));
  }
}

void stop_proxy(const fs::path& folder, const Network& network) { proxy_daemon(folder, network).kill(); }

std::string proxy_url(const Network& network) { return cat("http://", network.address(kHostSlot), ':', kPort); }

}  // namespace ingot::containers
