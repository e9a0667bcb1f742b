#include "providers/cloud/fleet.h"

#include <algorithm>
#include <ranges>

#include "base/hash.h"
#include "providers/cloud/api_time.h"
#include "providers/cloud/lag.h"

namespace ingot {
namespace {

using Refusal = MachineApi::Refusal;
using State = Machine::State;

// A machine costs too much to trust the usual lag. This is also well within the time for which clouds remember a token,
// and list what was terminated.
constexpr std::chrono::seconds kDoubt{600};
// The largest machines take a quarter of an hour to stop.
constexpr std::chrono::seconds kLongestChange{2400};

bool is_recent(const Value& time) { return epoch_seconds() - time.integer() < kDoubt.count(); }
bool has_id(const Call* call) { return call->outputs["id"].is_text(); }

void note_attempt(const Calls& calls, const std::string& token, const std::string& zone) {
  const Value attempt = Map{{"token", token}, {"zone", zone}, {"time", epoch_seconds()}};
  for (const Call* call : calls) call->note({{"attempt", attempt}});
  calls[0]->commit();
}

void note_launched(const Call& call, const std::string& id) {
  call.note({{"id", id}, {"created", call.outputs["attempt"]["time"]}});
}

void note_nothing_launched(const Call& call) { call.note({{"attempt", {}}, {"id", {}}, {"created", {}}}); }

}  // namespace

bool may_be_unlisted(const Call& call) {
  constexpr int64_t kLags = 20;
  if (const Value& attempt = call.outputs["attempt"]; !attempt.is_null()) return is_recent(attempt["time"]);
  return epoch_seconds() - call.outputs["created"].integer() < std::min(kLags * listing_lag(), kDoubt.count());
}

Fleet::Fleet(MachineApi& api)
    : api_(api),
      descriptions_([&api](const Strings& ids) {
        Map by_id;
        for (const Value& description : api.describe(ids)) by_id.set(api.machine(description).id, description);
        return by_id;
      }),
      terminations_([&api](const Strings& ids) {
        Map done;
        // One that cannot be terminated fails the request, and then each is asked for alone.
        try {
          api.terminate(ids);
        } catch (const ApiError&) {
          if (ids.size() == 1) throw;
          return done;
        }
        for (const std::string& id : ids) done.set(id, true);
        return done;
      }) {}

// The token's machines, or null while the listing may lack that of one of the calls.
Value Fleet::whole_launch(const std::string& token, const Calls& calls) {
  const List listed = api_.launched_with(token);
  if (listed.empty()) return {};
  Strings keys;
  for (const Value& description : listed) keys.push_back(api_.machine(description).key);
  const bool is_enough =
      listed.size() >= api_.machine(listed[0]).launch_size ||
      std::ranges::all_of(calls, [&](const Call* call) { return std::ranges::contains(keys, call->key); });
  return is_enough ? Value(listed) : Value();
}

void Fleet::adopt(const Value& descriptions, const Calls& calls) const {
  std::map<std::string, std::string> living;
  for (const Value& description : descriptions.list()) {
    if (const Machine machine = api_.machine(description); machine.lives()) living[machine.key] = machine.id;
  }
  for (const Call* call : calls)
    living.contains(call->key) ? note_launched(*call, living[call->key]) : note_nothing_launched(*call);
}

// Whether the token has now launched machines, be it by this call or by the first.
bool Fleet::replay(const Value& attempt, const Calls& calls) {
  const std::string &token = attempt["token"].text(), &zone = attempt["zone"].text();
  if (!api_.honours_tokens() || api_.launch_limit(calls) < calls.size() ||
      !std::ranges::contains(api_.zones_for(calls), zone))
    return false;
  note_attempt(calls, token, zone);
  try {
    api_.run(calls, token, zone);
    return true;
  } catch (const ApiError& error) {
    const Refusal refusal = api_.classify(error);
    if (error.in_doubt && refusal == Refusal::other) throw;
    return refusal == Refusal::token_used;
  }
}

// The calls share an attempt of an earlier run. Afterwards each has a living machine, or no attempt.
void Fleet::settle(const Calls& calls) {
  const Value attempt = calls[0]->outputs["attempt"];
  const std::string& token = attempt["token"].text();
  if (!is_recent(attempt["time"])) {
    // By id first, since its tags may have been removed in all that time.
    Calls unknown;
    for (const Call* call : calls) {
      const std::optional<Machine> known = has_id(call) ? find(*call) : std::nullopt;
      if (!known || !known->lives()) unknown.push_back(call);
    }
    return adopt(api_.launched_with(token), unknown);
  }
  auto look = [&] { return whole_launch(token, calls); };
  Value listed = look();
  if (listed.is_null() && (std::ranges::any_of(calls, has_id) || replay(attempt, calls))) {
    wait_for("the launched machines to be listed", kDoubt, [&] { return !(listed = look()).is_null(); });
  } else if (listed.is_null()) {
    listed = look_past_lag(attempt["time"], look);
  }
  adopt(listed.is_null() ? api_.launched_with(token) : listed, calls);
}

// Returns the zone that took them.
std::string Fleet::place(const Calls& calls, const Strings& zones) {
  Strings refusals;
  for (const std::string& zone : zones) {
    const std::string token = random_hex(32);
    note_attempt(calls, token, zone);
    calls[0]->progress(cat("launching ", counted(calls.size(), "node"), " in ", zone));
    try {
      const Strings ids = api_.run(calls, token, zone);
      for (size_t i = 0; i < calls.size(); ++i) note_launched(*calls[i], ids.at(i));
      return zone;
    } catch (const ApiError& error) {
      const bool is_full = api_.classify(error) == Refusal::no_capacity;
      if (error.in_doubt) {
        const Value listed = look_past_lag(epoch_seconds(), [&] { return whole_launch(token, calls); });
        if (!listed.is_null()) {
          adopt(listed, calls);
          return zone;
        }
        // The attempt stays on record, for the next run to settle.
        if (!is_full) throw;
      }
      for (const Call* call : calls) note_nothing_launched(*call);
      if (!is_full) throw;
      refusals.push_back(cat(zone, " (", error.code, ')'));
    }
  }
  throw Error(
      cat("there is no capacity for ", calls.size(), " x ", calls[0]->inputs["instance_type"].text(), " in ",
          join(refusals, ", ")),
      "they were not launched; apply again later, or choose another instance type, zone or region. New nodes go "
      "only where their group and their disks are");
}

std::vector<Machine> Fleet::await_start(std::span<const Call> calls) {
  std::map<std::string, Machine> started;
  Strings starting;
  for (const Call& call : calls) {
    if (has_id(&call)) starting.push_back(call.outputs["id"].text());
  }
  wait_for("the launched machines to start", kLongestChange, [&] {
    for (const Value& description : api_.describe(starting)) {
      if (Machine machine = api_.machine(description); machine.state != State::starting) started[machine.id] = machine;
    }
    std::erase_if(starting, [&](const std::string& id) { return started.contains(id); });
    return starting.empty();
  });
  std::vector<Machine> machines;
  for (const Call& call : calls) machines.push_back(started[call.outputs["id"].text()]);
  return machines;
}

void Fleet::launch(std::span<const Call> calls) {
  std::map<std::string, Calls> by_token;
  for (const Call& call : calls) {
    if (const Value& token = call.outputs["attempt"]["token"]; token.is_text()) by_token[token.text()].push_back(&call);
  }
  for (const Calls& sharers : std::views::values(by_token)) settle(sharers);

  Calls waiting;
  Strings zones;
  for (const Call& call : calls) {
    if (!has_id(&call)) waiting.push_back(&call);
  }
  if (!waiting.empty()) zones = api_.zones_for(waiting);
  while (!waiting.empty()) {
    const auto rest = waiting.begin() + api_.launch_limit(waiting);
    zones = {place({waiting.begin(), rest}, zones)};
    waiting.erase(waiting.begin(), rest);
  }
}

std::optional<Machine> Fleet::find(const Call& call) {
  const Value& attempt = call.outputs["attempt"];
  Value found;
  if (has_id(&call)) {
    wait_for(cat(call.outputs["id"].text(), " to be listed"), 2 * kDoubt, [&] {
      found = descriptions_.ask(call.outputs["id"].text());
      return !found.is_null() || !may_be_unlisted(call);
    });
  } else if (!attempt.is_null()) {
    const std::string& token = attempt["token"].text();
    const Value listed = look_past_lag(attempt["time"], [&] { return whole_launch(token, {&call}); });
    for (const Value& description : listed.list()) {
      if (api_.machine(description).key == call.key) found = description;
    }
  }
  return found.is_null() ? std::nullopt : std::optional(api_.machine(found));
}

Machine Fleet::await(const std::string& id, std::initializer_list<State> states) {
  Machine machine;
  wait_for(cat(id, " to start or stop"), kLongestChange, [&] {
    const Value description = descriptions_.ask(id);
    if (description.is_null()) return false;
    machine = api_.machine(description);
    if (!machine.lives()) throw Error(cat(id, " was terminated", machine.reason.empty() ? "" : ": ", machine.reason));
    return std::ranges::contains(states, machine.state);
  });
  return machine;
}

void Fleet::terminate(const Machine& machine) {
  if (machine.state == State::gone) return;
  if (machine.lives() && terminations_.ask(machine.id).is_null()) api_.terminate({machine.id});
  int64_t last_seen = epoch_seconds();
  wait_for(cat(machine.id, " to terminate"), kLongestChange, [&] {
    const Value description = descriptions_.ask(machine.id);
    if (description.is_null()) return epoch_seconds() - last_seen > listing_lag();
    last_seen = epoch_seconds();
    return api_.machine(description).state == State::gone;
  });
}

}  // namespace ingot
