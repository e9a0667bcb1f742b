// A file's text, places in it, and the list of what is wrong there.
#pragma once

#include <cstdint>

#include "base/error.h"
#include "base/files.h"

namespace ingot {

struct Source {
  std::string name;  // as messages show it
  std::string text;  // UTF-8 with line feeds
};

// Takes UTF-8 or, after its byte order mark, UTF-16. Throws Error.
Source decode_source(std::string name, std::string_view bytes);
Source read_source(const fs::path& path, std::string name);

struct Location {
  const Source* source = nullptr;
  size_t offset = 0;

  Diagnostic diagnostic(std::string message, std::string hint = {}) const;
  Error error(std::string message, std::string hint = {}) const {
    return Error(diagnostic(std::move(message), std::move(hint)));
  }
  // The error placed here, unless it has a place already.
  Error place(const Error& error) const;
  // FILE:LINE
  std::string brief() const;
};

// Gathers errors so that one run reports them all.
class Problems {
 public:
  // Past the limit of errors, throws Problems::TooMany.
  void add(const Error& error);
  void add(Location at, std::string message, std::string hint = {}) {
    add(at.error(std::move(message), std::move(hint)));
  }
  bool empty() const { return found_.empty(); }
  // Runs `step`; an Error from it is added, placed at `at` if it has no place.
  bool attempt(Location at, const auto& step) {
    try {
      step();
      return true;
    } catch (const Error& error) {
      add(at.place(error));
      return false;
    }
  }
  // Runs `work`, then throws everything gathered, in the order of the files, as one Error.
  void gather(const auto& work) {
    try {
      attempt({}, work);
    } catch (const TooMany&) {
      stopped_early_ = true;
    }
    throw_if_any();
  }

 private:
  struct TooMany {};
  void throw_if_any();

  std::vector<Diagnostic> found_;
  bool stopped_early_ = false;
};

}  // namespace ingot
