// `ingot storage ls`, `get`, `put` and `sync`
#include "cli/storage_places.h"
#include "cli/terminal/prompter.h"
#include "cli/terminal/transfer_view.h"
#include "terminal/console.h"

namespace ingot {
namespace {

using transfer::End;
using transfer::Presence;

constexpr size_t kMostNames = 20;

struct StorageFlags {
  std::string source, destination, parallel;
  bool recursive = false, checksum = false, removes = false, dry_run = false;
};

class Session {
 public:
  Session(const Options& options, const StorageFlags& flags, bool writes_to_storage)
      : flags_(flags),
        parallel_(flag_number("--parallel", flags.parallel, 0, 1, 256)),
        workspace_(options, writes_to_storage ? Workspace::Use::reach : Workspace::Use::glance, Stacks::Mode::consult),
        rclone_(workspace_.world().project.downloads.get(),
                [](const std::string& text) { console().note(text + '\n'); }) {}

  End reach(const StoragePlace& place) { return ingot::reach(workspace_, place); }

  const transfer::Rclone& rclone() const { return rclone_; }

  Presence require(const End& end) {
    const Presence presence = presence_of(rclone_, end);
    if (presence == Presence::none) throw Error(cat("there is nothing at ", printable(end.shown)));
    return presence;
  }

  transfer::Transfer between(End source, End destination, Presence what) {
    if (what == Presence::folder && presence_of(rclone_, destination) == Presence::file)
      throw Error(
          cat(printable(destination.shown), " is a file, so the folder ", printable(source.shown), " cannot go there"));
    return {rclone_,
            std::move(source),
            std::move(destination),
            {parallel_, flags_.checksum, [this](const transfer::Tally& tally) { progress_.show(tally); },
             [this](const std::string& text) { progress_.warn(text); }}};
  }

 private:
  const StorageFlags& flags_;
  const int64_t parallel_;
  Workspace workspace_;
  const transfer::Rclone rclone_;
  TransferProgress progress_;
};

// Where only storage can be meant, its name needs no colon.
StoragePlace in_storage(const std::string& written) {
  StoragePlace place(written.find_first_of(":/") == std::string::npos && !written.starts_with('.') ? written + ':'
                                                                                                   : written);
  if (place.storage.empty())
    throw Error(cat('`', printable(written), "` names no storage"), "write STORAGE:PATH, as in data:sets/");
  return place;
}

StoragePlace here(const std::string& written) {
  StoragePlace place(written);
  if (!place.storage.empty()) {
    throw Error(cat('`', printable(written), "` is not a path on this machine"),
                "`sync` copies between storages; a local path with a colon starts with ./");
  }
  return place;
}

int finish(const Options& options, const Map& document, const Styled& text) {
  TransferProgress::clear();
  options.json ? console().print_json(document) : console().print(text);
  return kExitDone;
}

int list_storage(const Options& options) {
  const Workspace workspace(options, Workspace::Use::glance, Stacks::Mode::consult);
  List all;
  std::vector<std::vector<Styled>> rows;
  for (const auto& [name, storage] : applied_storage(workspace.world())) {
    Strings nodes;
    for (const auto& [node, mount] : storage.mounts) nodes.push_back(node);
    const Value bucket = storage.bucket ? storage.bucket->outputs["bucket"] : Value();
    all.emplace_back(Map{{"name", name}, {"bucket", bucket}, {"nodes", nodes}});
    rows.push_back({Styled(name + ':', Color::bold), storage.bucket  ? "s3://" + bucket.text()
                                                     : nodes.empty() ? "mounted on no node"
                                                                     : "on " + fold_names(nodes)});
  }
  return finish(options, {{"storage", all}}, rows.empty() ? "No storage has been applied.\n" : table(rows));
}

int list_files(const Options& options, const StorageFlags& flags) {
  if (flags.source.empty()) return list_storage(options);
  const StoragePlace place = in_storage(flags.source);
  Session session(options, flags, false);
  const End end = session.reach(place);
  session.require(end);
  const std::vector<transfer::Entry> entries = list(session.rclone(), end, flags.recursive);
  List all;
  for (const transfer::Entry& entry : entries) {
    all.emplace_back(
        entry.is_folder
            ? Map{{"path", entry.path}, {"type", "folder"}}
            : Map{{"path", entry.path}, {"type", "file"}, {"bytes", entry.bytes}, {"modified", entry.modified}});
  }
  return finish(options, {{"entries", all}}, listing_table(entries));
}

std::string copied_text(const transfer::Tally& tally) {
  return cat("Copied ", counted(tally.files, "file"), " (", format_bytes(tally.bytes), ')');
}

int copy(const Options& options, const StorageFlags& flags, const StoragePlace& from, const StoragePlace& to) {
  Session session(options, flags, !to.storage.empty());
  const End source = session.reach(from);
  End destination = session.reach(to);
  const Presence what = session.require(source);
  // A folder never goes into one that merely exists, or a second run would land somewhere else than the first.
  const bool goes_into =
      to.is_folder || (what == Presence::file && presence_of(session.rclone(), destination) == Presence::folder);
  if (goes_into && !from.name.empty()) {
    destination.path = fs::path(destination.path) / from.name;
    destination.shown += cat(to.written.ends_with('/') || to.written.ends_with(':') ? "" : "/", from.name);
  }
  const transfer::Tally tally = session.between(source, destination, what).copy(what);
  return finish(options, {{"destination", destination.shown}, {"files", tally.files}, {"bytes", tally.bytes}},
                tally.files ? cat(copied_text(tally), " to ", destination.shown, ".\n")
                            : cat(destination.shown, " is up to date.\n"));
}

Styled losses_text(const transfer::Differences& found, bool removes, size_t most) {
  const Color color = removes ? Color::red : Color::yellow;
  return name_list(found.newer,
                   removes ? "To replace, though newer at the destination" : "Kept, being newer at the destination",
                   color, most) +
         name_list(found.extra, removes ? "To delete" : "Kept, being only at the destination", color, most);
}

void ask_about_losses(const Options& options, const transfer::Differences& found, const End& destination) {
  TransferProgress::clear();
  console().note(losses_text(found, true, kMostNames));
  if (options.yes) return;
  require_yes(cat("\nLose ", counted(found.newer.size() + found.extra.size(), "file"), " in ", destination.shown, '?'),
              Gravity::grave, {kNoTerminal, "add --yes to approve this"});
}

int sync(const Options& options, const StorageFlags& flags) {
  const StoragePlace from(flags.source), to(flags.destination);
  if (from.storage.empty() && to.storage.empty())
    throw Error("neither place names a storage", "write STORAGE:PATH, as in data:sets");
  Session session(options, flags, !to.storage.empty());
  const End source = session.reach(from), destination = session.reach(to);
  if (session.require(source) == Presence::file)
    throw Error(cat(printable(source.shown), " is a file, and `sync` takes folders"), "use `get` or `put`");
  const transfer::Transfer transfer = session.between(source, destination, Presence::folder);
  const transfer::Differences found = transfer.compare();
  const bool differs = !found.newer.empty() || !found.extra.empty(), loses = differs && flags.removes;
  // As a disk that is not mounted would be.
  if (loses && list(session.rclone(), source, false).empty())
    throw Error(cat(printable(source.shown), " is empty, and --delete would empty ", printable(destination.shown),
                    "; nothing was changed"));

  Map document{{"dry_run", flags.dry_run},
               {"copied", found.copies},
               {"replaced", loses ? found.newer : Strings()},
               {"deleted", loses ? found.extra : Strings()},
               {"kept_newer", loses ? Strings() : found.newer},
               {"kept_extra", loses ? Strings() : found.extra}};
  if (flags.dry_run) {
    return finish(options, document,
                  name_list(found.copies, "To copy", Color::green, SIZE_MAX) +
                      losses_text(found, flags.removes, SIZE_MAX) + "This is a dry run; nothing was changed.\n");
  }
  if (loses) ask_about_losses(options, found, destination);
  Strings names = found.copies;
  names.append_range(found.retimed);
  transfer::Tally tally = transfer.copy(names, false);
  // Last, so that a failed copy deletes nothing; and by name, so that only what was approved goes.
  if (loses) {
    const transfer::Tally replaced = transfer.copy(found.newer, true);
    tally.files += replaced.files;
    tally.bytes += replaced.bytes;
    transfer.remove(found.extra);
  }
  document.update({{"files", tally.files}, {"bytes", tally.bytes}});
  const Styled kept =
      differs && !loses ? losses_text(found, false, kMostNames) + "--delete makes the two the same.\n" : Styled();
  return finish(options, document,
                kept + cat(copied_text(tally), loses ? cat(" and deleted ", found.extra.size()) : "", ".\n"));
}

}  // namespace

void add_storage_command(Parser& root, Options& options) {
  Parser& storage = root.command("storage", "List and move the files in storage");
  const auto flags = std::make_shared<StorageFlags>();
  auto add_transfer = [&](const std::string& name, const std::string& summary, const std::string& source,
                          const std::string& destination) -> Parser& {
    Parser& parser = storage.command(name, summary);
    parser.option("source", flags->source, source, "What to copy");
    parser.require("source");
    parser.option("destination", flags->destination, destination, "Where to");
    parser.option("--parallel", flags->parallel, "N", "Files at once; 16 by default, and 4 through a node");
    parser.flag("--checksum", flags->checksum, "Compare files by their contents, not by size and time");
    add_node_flags(parser, options);
    return parser;
  };

  Parser& ls = storage.command("ls", "List a folder, or all storage");
  ls.option("place", flags->source, "STORAGE[@NODE]:PATH", "What to list");
  ls.flag("-r,--recursive", flags->recursive, "List every file below it");
  add_node_flags(ls, options);
  ls.on_run([&options, flags] { return list_files(options, *flags); });

  add_transfer("get", "Copy from storage to this machine", "STORAGE[@NODE]:PATH", "PATH").on_run([&options, flags] {
    return copy(options, *flags, in_storage(flags->source),
                here(flags->destination.empty() ? "." : flags->destination));
  });

  Parser& put = add_transfer("put", "Copy from this machine to storage", "PATH", "STORAGE[@NODE]:PATH");
  put.require("destination");
  put.on_run([&options, flags] { return copy(options, *flags, here(flags->source), in_storage(flags->destination)); });

  Parser& mirror = add_transfer("sync", "Bring a folder up to date with another", "PLACE", "PLACE");
  mirror.require("destination");
  mirror.flag("--delete", flags->removes, "Also delete what the source lacks and replace newer files, after asking");
  mirror.flag("--yes,--auto-approve", options.yes, "Do not ask");
  mirror.flag("--dry-run", flags->dry_run, "Only list what would be done");
  mirror.on_run([&options, flags] { return sync(options, *flags); });
}

}  // namespace ingot
