#include "engine/plan/readings.h"

#include "base/parallel.h"
#include "engine/retry.h"

namespace ingot {

std::vector<Reading> read_records(const Catalog& catalog, const Deployment& deployment,
                                  std::span<const Record* const> records) {
  std::map<std::string_view, std::vector<size_t>> by_type;
  for (size_t i = 0; i < records.size(); ++i) by_type[records[i]->type].push_back(i);
  const std::vector batches(by_type.begin(), by_type.end());
  std::vector<Reading> readings(records.size());
  parallel_for(batches.size(), batches.size(), [&](size_t batch) {
    ResourceType& type = catalog.at(batches[batch].first);
    const std::vector<size_t>& members = batches[batch].second;
    std::vector<Call> calls;
    calls.reserve(members.size());
    for (size_t i : members)
      calls.push_back({deployment, records[i]->address, records[i]->key, records[i]->inputs, records[i]->outputs});
    try {
      std::vector<Reading> found = with_retries([&] { return type.read(calls); });
      for (size_t n = 0; n < members.size(); ++n) readings[members[n]] = std::move(found.at(n));
    } catch (const std::exception& error) {
      for (size_t i : members) readings[i].failure = describe(error);
    }
  });
  return readings;
}

std::vector<Reading> read_records(const Catalog& catalog, const Deployment& deployment,
                                  std::span<const Record> records) {
  std::vector<const Record*> pointers;
  for (const Record& record : records) pointers.push_back(&record);
  return read_records(catalog, deployment, pointers);
}

}  // namespace ingot
