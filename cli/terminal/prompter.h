// Puts questions to the user.
#pragma once

#include "cli/command.h"
#include "providers/transport/transport.h"

namespace ingot {

// For the providers' questions.
Prompter terminal_prompter(const Options& options);

// Throws Error unless the answer is yes, or `unasked` if there is no terminal. A grave matter takes the whole word.
enum class Gravity { light, grave };
void require_yes(const std::string& question, Gravity gravity, const Diagnostic& unasked);
constexpr const char* kNoTerminal = "there is no terminal to ask on; nothing was changed";

}  // namespace ingot
