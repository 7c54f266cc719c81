#pragma once

#include <expat.h>
#include <zip.h>

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace kan::readers {

using Attributes = std::map<std::string_view, std::string_view>;

/// Tags and attributes come without their prefixes. `text` is what stood since the last tag opened.
struct Listener {
  std::function<void(std::string_view tag, Attributes& attributes)> opened;
  std::function<void(std::string_view tag, const std::string& text)> closed = [](auto, auto&) {};
  std::string text;
};

/// An Office file: XML parts in a zip archive, which find each other by links, whatever they are
/// named.
class Package {
 public:
  struct Link {
    std::string id, kind, part;
  };

  explicit Package(const char* file) : archive_(zip_open(file, ZIP_RDONLY, nullptr), zip_discard) {
    if (!archive_) throw std::runtime_error("it has no zip directory");
  }

  [[nodiscard]] bool has(const std::string& part) const {
    return zip_name_locate(archive_.get(), part.c_str(), ZIP_FL_NOCASE) >= 0;
  }

  /// Those of a part, or with no name, those of the package.
  [[nodiscard]] std::vector<Link> links_of(const std::filesystem::path& part) const {
    const std::string list = part.parent_path() / "_rels" / part.filename().concat(".rels");
    std::vector<Link> links;
    const auto add = [&](auto /*tag*/, Attributes& given) {
      links.push_back({std::string(given["Id"]), std::filesystem::path(given["Type"]).filename(),
                       (part.parent_path() / given["Target"]).lexically_normal().relative_path()});
    };
    if (has(list)) parse(list, {add});
    return links;
  }

  /// It stops early once `goes_on` is false.
  void parse(const std::string& part, Listener listener, const bool* goes_on = nullptr) const {
    zip_stat_t sizes{};
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(
        zip_fopen(archive_.get(), part.c_str(), ZIP_FL_NOCASE), zip_fclose);
    if (!member || zip_stat(archive_.get(), part.c_str(), ZIP_FL_NOCASE, &sizes) != 0)
      throw std::runtime_error(part + " is missing");
    if (sizes.size > largest_part || (sizes.size > 32 << 20 && sizes.size / 500 > sizes.comp_size))
      throw std::runtime_error("a part of it unpacks to over 1 GiB, or to over 500 times its size");
    const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(
        XML_ParserCreate(nullptr), XML_ParserFree);
    listen(parser.get(), listener);
    std::vector<char> piece(1 << 16);
    zip_uint64_t total = 0;
    for (zip_int64_t size = 1; size > 0 && (goes_on == nullptr || *goes_on);) {
      size = zip_fread(member.get(), piece.data(), piece.size());
      total += size;
      if (size < 0 || total > sizes.size ||
          XML_Parse(parser.get(), piece.data(), static_cast<int>(size), size == 0 ? 1 : 0) !=
              XML_STATUS_OK)
        throw std::runtime_error(part + " is damaged");
    }
  }

 private:
  static constexpr zip_uint64_t largest_part = zip_uint64_t{1} << 30;

  static std::string_view local(std::string_view name) { return name.substr(name.find(':') + 1); }

  static void listen(XML_Parser parser, Listener& listener) {
    XML_SetUserData(parser, &listener);
    XML_SetStartElementHandler(parser, [](void* data, const char* tag, const char** pairs) {
      Attributes attributes;
      for (; *pairs != nullptr; pairs += 2) attributes[local(pairs[0])] = pairs[1];
      static_cast<Listener*>(data)->text.clear();
      static_cast<Listener*>(data)->opened(local(tag), attributes);
    });
    XML_SetEndElementHandler(parser, [](void* data, const char* tag) {
      static_cast<Listener*>(data)->closed(local(tag), static_cast<Listener*>(data)->text);
    });
    XML_SetCharacterDataHandler(parser, [](void* data, const char* bytes, int size) {
      static_cast<Listener*>(data)->text.append(bytes, size);
    });
  }

  std::unique_ptr<zip_t, decltype(&zip_discard)> archive_;
};

}  // namespace kan::readers
