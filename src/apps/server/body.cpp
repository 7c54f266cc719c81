#include "apps/server/body.hpp"

#include <fmt/ranges.h>

#include <map>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "apps/server/refusal.hpp"
#include "base/error.hpp"
#include "tables/labels.hpp"

namespace kan::server {
namespace {

const std::map<std::string, bool Body::*> flag_fields{{"general", &Body::general},
                                                      {"route", &Body::route},
                                                      {"probabilities", &Body::probabilities},
                                                      {"explain", &Body::explain},
                                                      {"aspects", &Body::aspects},
                                                      {"tokens", &Body::tokens}};

/// Fills a Body from the parser's events, and builds no tree. A body is an object whose fields are
/// flags, texts or lists of texts, so nothing may lie deeper than that.
class BodyReader final : public nlohmann::json_sax<nlohmann::json> {
 public:
  explicit BodyReader(const ServerOptions& options) : options_(options) {}

  bool start_object(std::size_t /*elements*/) override {
    if (std::exchange(in_object_, true)) refuse_value();
    return true;
  }

  bool key(std::string& name) override {
    if (name != "inputs" && name != "about" && name != "task" && name != "classes" &&
        !flag_fields.contains(name)) {
      throw Refusal(422, "there is no field {}; they are inputs, task, about, classes, {}",
                    quote(name), fmt::join(flag_fields | std::views::keys, ", "));
    }
    if (!seen_.insert(name).second) throw Refusal(422, "give {} only once", name);
    field_ = name;
    return true;
  }

  bool start_array(std::size_t /*elements*/) override {
    if (!holds_texts() || std::exchange(in_list_, true)) refuse_value();
    texts();
    return true;
  }

  bool string(std::string& text) override {
    if (!holds_texts() && field_ != "task") refuse_value();
    const std::size_t longest = field_ == "inputs" ? options_.max_text_bytes : Body::longest_name;
    if (text.size() > longest)
      throw Refusal(413, "a text in {} is over {} bytes; send a shorter one", field_, longest);
    if (field_ == "task") {
      body_.task = text;
      return true;
    }
    if (texts().size() == (field_ == "classes" ? Labels::most_classes : most_inputs(options_)))
      throw Refusal(413, "{} has too many texts; send at most {} at once", field_, texts().size());
    texts().push_back(text);
    about_all_ = about_all_ || (field_ == "about" && !in_list_);
    return true;
  }

  bool boolean(bool value) override {
    if (!flag_fields.contains(field_)) refuse_value();
    body_.*flag_fields.at(field_) = value;
    return true;
  }

  bool null() override {
    if (!in_object_ || in_list_ || field_ == "inputs") refuse_value();
    return true;
  }

  bool end_array() override { return std::exchange(in_list_, false); }
  bool end_object() override { return true; }
  bool number_integer(std::int64_t /*value*/) override { refuse_value(); }
  bool number_unsigned(std::uint64_t /*value*/) override { refuse_value(); }
  bool number_float(double /*value*/, const std::string& /*spelled*/) override { refuse_value(); }
  bool binary(binary_t& /*value*/) override { refuse_value(); }

  bool parse_error(std::size_t byte, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    throw Refusal(400, "the body is not JSON in UTF-8, from byte {} on", byte);
  }

  Body finish() && {
    field_ = "inputs";
    if (!seen_.contains(field_)) refuse_value();
    if (!body_.about) return std::move(body_);
    if (about_all_) body_.about = Names(body_.inputs.size(), body_.about->front());
    if (body_.about->size() != body_.inputs.size())
      throw Refusal(422, "about must be one text, or one for each input");
    return std::move(body_);
  }

 private:
  [[nodiscard]] bool holds_texts() const {
    return field_ == "inputs" || field_ == "about" || field_ == "classes";
  }

  Names& texts() {
    if (field_ == "inputs") return body_.inputs;
    if (field_ == "classes") return body_.classes;
    return body_.about ? *body_.about : body_.about.emplace();
  }

  [[noreturn]] void refuse_value() const {
    if (field_.empty())
      throw Refusal(422, R"(send an object, such as {{"task": "Toys", "inputs": "It broke."}})");
    if (holds_texts()) throw Refusal(422, "{} must be a text or a list of texts", field_);
    throw Refusal(422, "{} must be {}", field_, field_ == "task" ? "a text" : "true or false");
  }

  const ServerOptions& options_;
  Body body_;
  std::set<std::string> seen_;
  std::string field_;
  bool in_object_ = false;
  bool in_list_ = false;
  bool about_all_ = false;  ///< one aspect was given for all inputs
};

}  // namespace

Body Body::parse(std::string_view text, const ServerOptions& options) {
  BodyReader reader(options);
  try {
    nlohmann::json::sax_parse(text, &reader);
  } catch (const Refusal& refusal) {
    // What is no JSON at all is told so, wherever its first fault is.
    if (refusal.status != 422 || nlohmann::json::accept(text)) throw;
    throw Refusal(400, "the body is not JSON in UTF-8, or holds a number that is too large");
  }
  return std::move(reader).finish();
}

}  // namespace kan::server
