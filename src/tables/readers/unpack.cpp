// bzip2, xz and zstd.
#include <archive.h>

#include <memory>
#include <vector>

#include "tables/readers/reader.hpp"

int main(int count, char** arguments) {
  return kan::readers::run(count, arguments, [](const char* file, std::string_view /*sheet*/) {
    const std::unique_ptr<archive, decltype(&archive_read_free)> packed(archive_read_new(),
                                                                        archive_read_free);
    const auto require = [&](bool fine) {
      const char* const cause = archive_error_string(packed.get());
      if (!fine) throw std::runtime_error(cause == nullptr ? "it is damaged" : cause);
    };
    archive_read_support_filter_bzip2(packed.get());
    archive_read_support_filter_xz(packed.get());
    archive_read_support_filter_zstd(packed.get());
    archive_read_support_format_raw(packed.get());
    archive_read_support_format_empty(packed.get());
    std::vector<char> piece(1 << 16);
    require(archive_read_open_filename(packed.get(), file, piece.size()) == ARCHIVE_OK);
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(packed.get(), &entry);
    if (status == ARCHIVE_EOF) return 0;
    require(status == ARCHIVE_OK && archive_filter_code(packed.get(), 0) != ARCHIVE_FILTER_NONE);
    while (const la_ssize_t size = archive_read_data(packed.get(), piece.data(), piece.size())) {
      require(size > 0);
      kan::readers::write({piece.data(), static_cast<std::size_t>(size)});
    }
    return 0;
  });
}
