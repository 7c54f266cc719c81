#include <nlohmann/json.hpp>

#include "apps/server/body.hpp"
#include "apps/server/refusal.hpp"
#include "base/random.hpp"
#include "support/scratch.hpp"

namespace kan::server {
namespace {

ServerOptions small_limits() {
  ServerOptions options;
  options.max_inputs = 3;
  options.max_text_bytes = 12;
  return options;
}

int status_for(const std::string& text) {
  try {
    Body::parse(text, small_limits());
    return 200;
  } catch (const Refusal& refusal) {
    return refusal.status;
  }
}

TEST(ServerBody, IsRefusedAtEachLimitAndTakenJustBelowIt) {
  const auto about = [](std::size_t bytes) {
    return R"({"inputs": "a", "about": ")" + std::string(bytes, 'a') + "\"}";
  };
  const std::string deep = std::string(100'000, '[') + std::string(100'000, ']');
  for (const auto& [text, status] : std::initializer_list<std::pair<std::string, int>>{
           {R"({"inputs": ["a", "b", "123456789012"], "task": null})", 200},
           {R"({"inputs": ["a", "b", "c", "d"]})", 413},
           {R"({"inputs": "1234567890123"})", 413},
           {about(255), 200},
           {about(256), 413},
           {R"({"inputs": "a", "about": )" + deep + "}", 422},
           {R"({"inputs": "a", "task": )" + deep + "}", 422},
           {deep, 422},
           {deep.substr(0, 100'000), 400},
           {R"({"inputs": "a", "inputs": "b"})", 422},
           {R"({"inputs": [], "about": "a"})", 200},
           {"{}", 422}})
    EXPECT_EQ(status_for(text), status) << text.substr(0, 60);
}

/// What a whole parse says of a body, to compare with.
bool is_sound(const nlohmann::json& json) {
  const auto texts = [](const nlohmann::json& value, std::size_t longest) {
    const auto fits = [&](const nlohmann::json& one) {
      return one.is_string() && one.get<std::string>().size() <= longest;
    };
    return fits(value) ||
           (value.is_array() && value.size() <= 3 && std::ranges::all_of(value, fits));
  };
  if (!json.is_object() || !json.contains("inputs") || !texts(json["inputs"], 12)) return false;
  const Names flags{"general", "route", "explain", "probabilities", "tokens", "aspects"};
  return std::ranges::all_of(json.items(), [&](const auto& field) {
    const nlohmann::json& value = field.value();
    if (field.key() == "inputs") return true;
    if (field.key() == "task") return value.is_null() || value.is_string();
    if (field.key() != "about")
      return std::ranges::count(flags, field.key()) > 0 && (value.is_null() || value.is_boolean());
    return value.is_null() ||
           (texts(value, 255) && (value.is_string() || value.size() == json["inputs"].size()));
  });
}

TEST(Fuzz, ARequestIsTakenOnlyIfItIsSoundAndThenAsItWasSent) {
  const Names seeds{R"({"inputs":["a","b\u00e9"],"about":["x","y"],"task":"Toys","tokens":true})",
                    R"({"about":"x","inputs":"one text","general":false,"route":null})"};
  const Names pieces{"[",    "]",    "{",    "}",     ",",  ":",      "\"",
                     "\\",   "null", "true", "1e999", "-0", "\"a\",", "\\ud800",
                     "\xff", {'\0'}, "[]",   "{}",    " ",  "x",      "\"about\":"};
  const char* const asked = std::getenv("KAN_FUZZ_ROUNDS");
  int taken = 0;
  for (int round = 0; round < (asked != nullptr ? std::stoi(asked) : 20'000); ++round) {
    Random random(Key().with("requests").with(round));
    std::string text = seeds[random.below(seeds.size())];
    for (int edits = random.below(4); edits > 0; --edits) {
      text.replace(random.below(text.size() + 1), random.below(2) * random.below(8),
                   random.below(4) == 0 ? "" : pieces[random.below(pieces.size())]);
    }
    const auto json = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
    const int status = status_for(text);
    if (status != 200) {
      // A whole parse lets a repeated field pass, and a limit may be met before a fault of syntax.
      const bool repeats = text.find("\"about\"") != text.rfind("\"about\"");
      ASSERT_TRUE(repeats || !is_sound(json)) << printable(text);
      ASSERT_TRUE(status == 413 || (status == 400) == json.is_discarded()) << printable(text);
      continue;
    }
    ++taken;
    ASSERT_TRUE(is_sound(json)) << printable(text);
    const Body body = Body::parse(text, small_limits());
    const nlohmann::json& inputs = json["inputs"];
    ASSERT_EQ(body.inputs, inputs.is_string() ? Names{inputs} : inputs.get<Names>());
    ASSERT_EQ(body.tokens, json.value("tokens", nlohmann::json()) == true);
    ASSERT_EQ(body.about.value_or(body.inputs).size(), body.inputs.size());
  }
  EXPECT_GT(taken, 100);
}

}  // namespace
}  // namespace kan::server
