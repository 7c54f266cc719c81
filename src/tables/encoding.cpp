#include "tables/encoding.hpp"

#include <iconv.h>
#include <uchardet.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <optional>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace kan {
namespace {

constexpr char no_character = '\xff';

class Converter {
 public:
  explicit Converter(const std::string& encoding)
      : handle_(iconv_open("UTF-8", encoding.c_str())),
        unit_(ascii_lower(encoding).starts_with("utf-16") ? 2 : 1) {
    if (reinterpret_cast<std::intptr_t>(handle_) == -1) {
      throw InputError(
          "the encoding {} is unknown; give `data.encoding` one such as utf-8 or windows-1252",
          quote(encoding));
    }
  }
  ~Converter() { iconv_close(handle_); }
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;

  /// Moves `input` to the end of `output`, all but a character that is still incomplete.
  void convert(std::string& input, std::string& output) {
    char* from = input.data();
    std::size_t left = input.size();
    for (int problem = 0; left > 0 && problem != EINVAL;) {
      std::array<char, 4096> piece{};
      char* to = piece.data();
      std::size_t room = piece.size();
      problem = iconv(handle_, &from, &left, &to, &room) == SIZE_MAX ? errno : 0;
      output.append(piece.data(), to);
      if (problem != EILSEQ) continue;
      output += no_character;
      from += std::min(unit_, left);
      left -= std::min(unit_, left);
    }
    input.erase(0, input.size() - left);
  }

 private:
  iconv_t handle_;
  std::size_t unit_;
};

bool is_beyond_ascii(char byte) { return static_cast<unsigned char>(byte) >= 0x80; }

/// Other encodings are valid UTF-8 only by chance. So with a few lines that are not, this is UTF-8
/// with faults, which the reader will name.
bool is_mostly_utf8(std::string_view sample) {
  std::ptrdiff_t balance = 0;
  for (const std::string_view line :
       split(sample, sample.find('\n') < sample.size() ? '\n' : '\r')) {
    if (std::ranges::any_of(line, is_beyond_ascii)) balance += is_utf8(line) ? 4 : -1;
  }
  return balance >= 0;
}

/// uchardet has no model of English, and names another language's code page for one such file in
/// four. These are the signs and accents of Windows-1252 that English and its neighbours use.
bool is_plainly_western(std::string_view sample) {
  constexpr std::string_view usual =
      "\x80\x85\x91\x92\x93\x94\x95\x96\x97\x99\xa0\xa2\xa3\xa9\xab\xae\xb0\xb4\xb7\xbb\xbc\xbd"
      "\xbe\xc9\xd7\xdf\xe0\xe1\xe2\xe4\xe7\xe8\xe9\xea\xeb\xed\xee\xef\xf1\xf3\xf4\xf6\xfa\xfb"
      "\xfc";
  const auto is_usual = [&](char byte) { return usual.find(byte) != std::string_view::npos; };
  return std::ranges::count_if(sample, is_usual) * 20 >=
         std::ranges::count_if(sample, is_beyond_ascii) * 19;
}

/// From a few scattered bytes, uchardet guesses.
bool says_too_little(std::string_view sample) {
  const bool has_foreign_word =
      !std::ranges::search_n(sample, 4, true, {}, is_beyond_ascii).empty();
  return !has_foreign_word && std::ranges::count_if(sample, is_beyond_ascii) <
                                  std::max<std::ptrdiff_t>(12, std::ssize(sample) / 100);
}

/// Empty if uchardet cannot tell.
std::string name_encoding(std::string_view sample) {
  const std::unique_ptr<uchardet, decltype(&uchardet_delete)> detector(uchardet_new(),
                                                                       uchardet_delete);
  uchardet_handle_data(detector.get(), sample.data(), sample.size());
  uchardet_data_end(detector.get());
  const std::string name = uchardet_get_charset(detector.get());
  // Each of these has a superset, whose further characters may come after the sample.
  if (name == "ISO-8859-1") return "WINDOWS-1252";
  // iconv spells these without the hyphen.
  if (name.starts_with("MAC-")) return "MAC" + name.substr(4);
  return name == "SHIFT_JIS" ? "CP932" : name;
}

std::string name_narrow_encoding(std::string_view sample) {
  if (is_mostly_utf8(sample)) return "utf-8";
  if (is_plainly_western(sample)) return "WINDOWS-1252";
  return says_too_little(sample) ? "" : name_encoding(sample);
}

class DecodedText final : public TextSource {
 public:
  DecodedText(std::unique_ptr<ByteSource> bytes, const std::string& encoding, Path origin)
      : bytes_(std::move(bytes)),
        origin_(std::move(origin)),
        needs_mark_(encoding == utf8_unless_marked) {
    if (!encoding.empty() && !needs_mark_) use(encoding);
  }

  bool append_to(std::string& text) override {
    for (const std::size_t kept = text.size(); text.size() == kept;) {
      if (!read_more() && (decided_ || pending_.empty())) {
        if (pending_.empty()) return false;
        throw InputError(
            "{} ends in the middle of a character; copy it again, or give `data.encoding`",
            show_input(origin_));
      }
      if (!decided_) pass_ascii_or_decide(text);
      if (converter_) {
        converter_->convert(pending_, text);
      } else if (decided_) {
        text += std::exchange(pending_, {});
      }
    }
    return true;
  }

  [[nodiscard]] bool ready() const override { return ended_ || bytes_->ready(); }
  [[nodiscard]] const std::string& encoding() const override { return encoding_; }

 private:
  static constexpr std::size_t sample_bytes = 1 << 20;

  bool read_more() {
    ended_ = ended_ || !bytes_->append_to(pending_);
    return !ended_;
  }

  void use(const std::string& encoding) {
    decided_ = true;
    if (ascii_lower(encoding) != "utf-8" && ascii_lower(encoding) != "utf8")
      converter_.emplace(encoding_ = encoding);
  }

  /// The lines that have ended. An endless one is cut, once it would fill the sample, before what
  /// may be an unfinished character of UTF-8.
  [[nodiscard]] std::string_view whole_lines() const {
    const std::string_view all = pending_;
    const std::size_t end = all.find_last_of("\r\n") + 1;
    if (ended_ || all.size() - end < sample_bytes) return all.substr(0, ended_ ? all.size() : end);
    std::size_t cut = all.size() - 1;
    while (cut + 4 > all.size() && (all[cut] & 0xc0) == 0x80) --cut;
    return all.substr(0, cut);
  }

  /// Lines of ASCII go on at once, so that a pipe is never held up.
  void pass_ascii_or_decide(std::string& text) {
    const std::string_view lines = whole_lines();
    if (lines.empty()) return;
    // UTF-16 and UTF-32 show at the very start, by their mark or by a zero.
    const bool is_wide =
        !std::exchange(has_begun_, true) &&
        (lines.starts_with("\xff\xfe") || lines.starts_with("\xfe\xff") || lines.find('\0') < 2);
    if (!is_wide && (needs_mark_ || std::ranges::none_of(lines, is_beyond_ascii))) {
      text += lines;
      pending_.erase(0, lines.size());
      decided_ = needs_mark_;
      return;
    }
    while (pending_.size() < sample_bytes && bytes_->ready() && read_more()) continue;
    const std::string_view sample = whole_lines();
    const std::string name = is_wide ? name_encoding(sample) : name_narrow_encoding(sample);
    if (name.empty() || is_wide != (name.starts_with("UTF-16") || name.starts_with("UTF-32"))) {
      throw InputError(
          "{} is not UTF-8, and its encoding cannot be told; give `data.encoding`, such as "
          "windows-1252 or utf-16le",
          show_input(origin_));
    }
    use(name);
  }

  std::unique_ptr<ByteSource> bytes_;
  Path origin_;
  bool needs_mark_;
  std::string encoding_{utf8_name};
  std::optional<Converter> converter_;
  std::string pending_;
  bool has_begun_ = false;
  bool decided_ = false;
  bool ended_ = false;
};

}  // namespace

bool is_utf8(std::string_view bytes) {
  for (std::size_t at = 0; at < bytes.size();) {
    utf8proc_int32_t code = 0;
    const auto length =
        static_cast<unsigned char>(bytes[at]) < 0x80
            ? 1
            : utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(&bytes[at]),
                               std::ssize(bytes.substr(at)), &code);
    if (length < 0) return false;
    at += length;
  }
  return true;
}

std::unique_ptr<TextSource> decode(std::unique_ptr<ByteSource> bytes, const std::string& encoding,
                                   const Path& origin) {
  return std::make_unique<DecodedText>(std::move(bytes), encoding, origin);
}

}  // namespace kan
