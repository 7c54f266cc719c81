#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "base/error.hpp"
#include "base/files.hpp"

namespace kan::test {

/// A folder that lasts as long as the test.
class Scratch {
 public:
  Scratch() {
    std::string pattern = std::filesystem::temp_directory_path() / "kan-test-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw Error("cannot create {}", pattern);
    path_ = pattern;
  }
  ~Scratch() {
    std::error_code ignored;
    remove_all(path_, ignored);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] const Path& path() const { return path_; }
  Path operator/(const std::string& name) const { return path_ / name; }

  Path write(const std::string& name, std::string_view bytes) const {  // NOLINT(*-use-nodiscard)
    Path file = path_ / name;
    make_folder(file.parent_path());
    PendingFile pending(file);
    pending.write(bytes);
    pending.publish();
    return file;
  }

 private:
  Path path_;
};

/// Matches a callable that throws `Type` with all of these parts in its message.
template <typename Type = InputError, typename... Parts>
auto refuses(const Parts&... parts) {
  return testing::ThrowsMessage<Type>(testing::AllOf(testing::HasSubstr(parts)...));
}

}  // namespace kan::test
