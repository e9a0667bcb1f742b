#include "engine/state/sqlite_store.h"

#include <sqlite3.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"

namespace ingot {
namespace {

constexpr int64_t kFormat = 1;
constexpr const char* kFile = "state.db";

class SqliteStore : public Store {
 public:
  explicit SqliteStore(const fs::path& folder) : folder_(folder), file_(folder / kFile) {}

  void lock(const std::string& holder) override {
    const fs::path path = folder_ / "lock";
    lock_ = FileLock::try_acquire(path);
    if (!lock_) {
      throw Error(cat("the state is in use by ", trim(read_file(path))),
                  "wait for it; the lock ends with that process");
    }
    if (ftruncate(lock_->fd(), 0) == 0) write_all(lock_->fd(), holder);
    keep_out_of_git(folder_);
  }

  Snapshot load() override {
    if (!fs::exists(file_)) return {};
    open();
    Snapshot snapshot;
    transaction("BEGIN", [&] {
      snapshot.sequence = number("SELECT sequence FROM journal");
      Statement rows = prepare("SELECT key, value FROM entries ORDER BY key");
      while (step(rows)) snapshot.entries.push_back({column(rows, 0), column(rows, 1)});
    });
    return snapshot;
  }

  void append(std::span<const StoreEntry> batch, int64_t expected_sequence) override {
    if (!database_ && !fs::exists(file_)) create();
    open();
    transaction("BEGIN IMMEDIATE", [&] {
      if (number("SELECT sequence FROM journal") != expected_sequence) {
        throw Error("the state was changed by another process", "run the command again");
      }
      execute("UPDATE journal SET sequence = sequence + 1");
      Statement put = prepare("INSERT INTO entries VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2");
      Statement erase = prepare("DELETE FROM entries WHERE key = ?1");
      for (const auto& [key, value] : batch) {
        const Statement& statement = value ? put : erase;
        sqlite3_bind_text64(statement.get(), 1, key.data(), key.size(), SQLITE_STATIC, SQLITE_UTF8);
        if (value) sqlite3_bind_text64(statement.get(), 2, value->data(), value->size(), SQLITE_STATIC, SQLITE_UTF8);
        step(statement);
        sqlite3_reset(statement.get());
      }
    });
  }

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

  // Built aside and renamed, so that a state file is never empty unless it was damaged.
  void create() {
    const fs::path draft = folder_ / "state.new";
    for (const char* suffix : {"-wal", "-shm", "-journal"}) {
      fs::remove(cat(draft, suffix));
      fs::remove(cat(file_, suffix));
    }
    write_file(draft, "", 0600, Durability::cached);
    connect(draft);
    execute(
        cat("BEGIN; CREATE TABLE journal (sequence INTEGER NOT NULL); INSERT INTO journal VALUES (0);"
            "CREATE TABLE entries (key TEXT PRIMARY KEY, value TEXT NOT NULL);"
            "PRAGMA user_version = ",
            kFormat, "; COMMIT; PRAGMA journal_mode = WAL"));
    database_.reset();
    fs::rename(draft, file_);
  }

  void connect(const fs::path& path) {
    sqlite3* handle = nullptr;
    int status =
        sqlite3_open_v2(fs::absolute(path).c_str(), &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    database_.reset(handle);
    check(status);
    sqlite3_busy_timeout(handle, 10'000);
    // secure_delete: a value that has since become a secret must not linger in free pages.
    execute("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA cache_size = -65536");
  }

  void open() {
    if (database_) return;
    connect(file_);
    const int64_t format = number("PRAGMA user_version");
    if (format == kFormat) return;
    database_.reset();
    if (format == 0) throw damaged("it holds no state");
    throw Error(cat(file_, " has format ", format, ", and this version of Ingot reads up to ", kFormat),
                "upgrade Ingot");
  }

  Error damaged(std::string_view cause) const {
    return Error(cat(file_, " is damaged: ", cause), "restore it from a backup; Ingot does not guess what it owns");
  }

  void check(int status) const {
    if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
    const char* cause = sqlite3_errmsg(database_.get());
    if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB) throw damaged(cause);
    throw Error(cat("cannot use ", file_, ": ", cause));
  }

  void execute(const std::string& sql) { check(sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr)); }

  Statement prepare(const char* sql) {
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v2(database_.get(), sql, -1, &statement, nullptr));
    return {statement, sqlite3_finalize};
  }

  bool step(const Statement& statement) {
    int status = sqlite3_step(statement.get());
    check(status);
    return status == SQLITE_ROW;
  }

  static std::string column(const Statement& row, int index) {
    const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(row.get(), index));
    return text ? std::string(text, sqlite3_column_bytes(row.get(), index)) : "";
  }

  int64_t number(const char* sql) {
    Statement statement = prepare(sql);
    if (!step(statement)) throw damaged("its sequence number is missing");
    return sqlite3_column_int64(statement.get(), 0);
  }

  void transaction(const char* begin, const auto& work) {
    execute(begin);
    try {
      work();
      execute("COMMIT");
    } catch (...) {
      sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
      throw;
    }
  }

  fs::path folder_, file_;
  std::optional<FileLock> lock_;
  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database_{nullptr, sqlite3_close};
};

}  // namespace

fs::path state_folder(const fs::path& project_folder, const std::string& env) {
  return env.empty() ? project_folder / ".ingot" : project_folder / ".ingot" / "envs" / env;
}

void keep_out_of_git(const fs::path& folder) {
  if (!fs::exists(folder / ".gitignore")) write_file(folder / ".gitignore", "*\n", 0644, Durability::cached);
}

void retire_sqlite_store(const fs::path& folder) { fs::rename(folder / kFile, folder / "migrated.db"); }

std::unique_ptr<Store> sqlite_store(const fs::path& folder) { return std::make_unique<SqliteStore>(folder); }

}  // namespace ingot
