// Objects that are about to be recorded, for people and for programs.
#pragma once

#include "cli/command.h"
#include "engine/recover/newcomers.h"
#include "terminal/style.h"

namespace ingot {

// With what the next plan would do to each.
Styled newcomers_text(const std::vector<Newcomer>& newcomers);
List newcomers_value(const std::vector<Newcomer>& newcomers);

// Shows the text and, without --yes, asks. Throws Error unless the answer is yes.
void seek_approval(const Options& options, const Styled& text, const std::string& question);

}  // namespace ingot
