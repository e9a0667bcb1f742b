// What a provider implements. The engine does the diffing, ordering, retrying and journalling for all of them.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>

#include "base/error.h"
#include "base/files.h"
#include "engine/schema.h"

namespace ingot {

// One project in one environment.
struct Deployment {
  std::string name;
  std::string env;  // empty for the default
  fs::path folder;
  fs::path state_folder;
  std::string owner;  // random, kept in the state; tells this deployment's objects from a namesake's
  bool rehearsal = false;
};

// The object that a call is about. Calls come from many threads at once.
struct Call {
  const Deployment& deployment;
  const std::string& address;
  // Fixed before the object is created and kept for its life, so that the object can be found after a crash.
  const std::string& key;
  // Maps. In read and destroy the inputs are as recorded, with a digest in place of each secret.
  Value inputs;
  Value outputs;  // as recorded; until a create has finished, only what was noted
  List hosts;     // the attributes of the nodes that it lives on; for a playbook, see engine/plan/playbook_hosts.h
  std::function<void(const std::string&)> progress = [](const std::string&) {};
  bool may_overwrite = false;  // the plan showed what a create would lose, and that was approved
  // In create and update: adds to `outputs`, and to the record, what a run after a crash must know. The result
  // replaces all notes. commit() returns once all that was noted so far, on any call, is durable.
  std::function<void(const Map&)> note = [](const Map&) {};
  std::function<void()> commit = [] {};
};

// The file asks for something that cannot be. Unlike a node's failure, it stops the whole plan before anything is
// spent.
class InvalidInput : public Error {
 public:
  using Error::Error;
};

// A playbook failed on some nodes. The outputs are recorded, and what lives on the other nodes goes ahead.
class PartlyFailed : public Error {
 public:
  PartlyFailed(Error error, Map outputs, Strings nodes)
      : Error(std::move(error)), outputs(std::move(outputs)), nodes(std::move(nodes)) {}
  Map outputs;
  Strings nodes;
};

struct Reading {
  bool exists = true;
  Map inputs;           // as they really are; those left out are taken to be as recorded
  Map outputs;          // likewise
  bool asleep = false;  // a stopped machine
  std::optional<Diagnostic> failure;
};

// One task of a playbook that would do something on one node.
struct PlannedTask {
  enum class Kind {
    change,
    later,  // whether it changes anything is known only after apply
    always  // it runs on every apply
  };
  struct Diff {
    std::string path, before, after;
  };

  Kind kind;
  std::string node, title, summary;
  std::vector<Diff> diffs;
  Strings touches;  // the paths that it may write
  bool reboots = false;
  bool drifted = false;  // its node has something to change, beyond what every apply does
};

struct Preview {
  Map outputs;             // those that can be known before apply
  Strings differences;     // between the object and the inputs, beyond what the inputs themselves show
  std::string overwrites;  // data, not Ingot's, that a create would lose

  // Of a playbook.
  std::vector<PlannedTask> tasks;
  std::string runs_because;  // if it has no differences, and must run all the same
  std::string waiting;       // why it must be left for later
  std::vector<Diagnostic> warnings;
  std::vector<Diagnostic> failures;  // that it would meet on some nodes, while going on with the others

  bool disturbs = false;  // of a machine: the update stops it

  // Of a layer.
  bool beside = false;    // the change is made beside what is in use, and so disturbs no running work
  bool needless = false;  // there is nothing to do or to record, so one that is new stays out of the plan
};

class ResourceType {
 public:
  virtual ~ResourceType() = default;
  virtual const Schema& schema() const = 0;

  // Looks for faults in the files that the inputs name, before any node is touched. Throws Error. Returns warnings.
  virtual std::vector<Diagnostic> validate(const Call&) { return {}; }

  // A reading for each call, in order. Changes nothing.
  virtual std::vector<Reading> read(std::span<const Call> calls) = 0;
  // Looks ahead at wanted inputs, some of which may be unknown. Changes nothing.
  virtual Preview preview(const Call&) { return {}; }

  // These can be cut off at any instant and called again. A second create with the same key finishes the same
  // object, update completes one that is half made, and destroying one that is gone succeeds.
  virtual Map create(const Call& call) = 0;
  virtual Map update(const Call& call) = 0;
  virtual void destroy(const Call& call) = 0;

  // The running work that changing, stopping or destroying the object would disturb; empty if there is none.
  virtual std::string busy(const Call&) { return {}; }

  // A name for the place that only one object can hold, such as a file's path; empty if none or unknown.
  virtual std::string claim(const Call&) const { return {}; }
};

// An optional ability of a machine type. Each call returns when the machine is in the new state.
class Power {
 public:
  virtual ~Power() = default;
  virtual void start(const Call& call) = 0;
  virtual void stop(const Call& call) = 0;
  virtual void reboot(const Call& call) = 0;
};

// The types that nodes and stacks in the file turn into, beside each provider's `PROVIDER.node`.
constexpr std::string_view kStackType = "node.stack";
constexpr std::string_view kImageType = "node.image";
constexpr std::string_view kSystemType = "node.system";
constexpr std::string_view kNodeCheckType = "node.check";
constexpr std::string_view kGroupCheckType = "group.check";
constexpr std::string_view kPlaybookType = "group.playbook";
constexpr std::string_view kOutputType = "output";

// A machine's schema: what every node takes and gives, then the provider's own inputs.
Schema machine_schema(const std::string& provider, const std::vector<Field>& inputs);

class Catalog {
 public:
  Catalog();
  void add(std::unique_ptr<ResourceType> type);
  ResourceType* find(std::string_view type) const;
  // Throws Error if there is none.
  ResourceType& at(std::string_view type) const;
  Strings types(Schema::Role role, Schema::Section section = Schema::Section::resources) const;
  Strings providers() const;

 private:
  std::map<std::string, std::unique_ptr<ResourceType>, std::less<>> types_;
};

}  // namespace ingot
