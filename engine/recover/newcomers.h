// Making records for objects that exist already, as `state recover` and `import` do.
#pragma once

#include "engine/plan/plan.h"

namespace ingot {

struct Newcomer {
  std::string type;
  TaggedObject object;  // its address is where it will be recorded

  Record record;
  bool asleep = false;
  bool declared = false;                // the file has its address
  std::vector<Difference> differences;  // from the file, which the next plan acts on

  bool would_be_replaced() const;
};

// Gives each a first record, from the inputs that the file settles and from a reading, and drops those that are gone.
// Several may have one address. Throws Error if one cannot be read.
void read_newcomers(const World& world, std::vector<Newcomer>& newcomers);

// Gives each the record that an apply would have left: the file's inputs with their links followed, corrected by a
// reading, and what it needs. Returns the missing records of what needs no tag to be found, such as outputs.
std::vector<Record> complete_records(const World& world, std::vector<Newcomer>& newcomers);

// Whether the id is anywhere among the record's inputs and outputs.
bool mentions(const Record& record, const std::string& id);

}  // namespace ingot
