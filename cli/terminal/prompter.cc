#include "cli/terminal/prompter.h"

#include "terminal/console.h"

namespace ingot {

Prompter terminal_prompter(const Options& options) {
  return {.confirm = [accept = options.accept_new_host_keys](const std::string& question) -> std::optional<bool> {
            if (accept) return true;
            const auto answer = console().ask(question + " Type yes:");
            return answer ? std::optional(lower(trim(*answer)) == "yes") : std::nullopt;
          },
          .password = [](const std::string& question) { return console().ask_password(question); }};
}

void require_yes(const std::string& question, Gravity gravity, const Diagnostic& unasked) {
  const auto answer = console().ask(question + " Type yes:");
  if (!answer) throw Error(unasked);
  const std::string word = lower(trim(*answer));
  if (word != "yes" && (word != "y" || gravity == Gravity::grave)) throw Error("not approved; nothing was changed");
}

}  // namespace ingot
