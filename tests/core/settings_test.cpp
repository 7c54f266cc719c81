#include "kan/core/settings.hpp"

#include "kan/core/random.hpp"
#include "support/scratch.hpp"

namespace kan {
namespace {

using test::refuses;

Settings sample() {
  return Settings(
      {{"train.patience", 5, "", 1, 100},
       {"train.dropout", 0.5, "", 0, 0.99},
       {"data.drop_leaked", true, ""},
       {"data.dir", Path(), ""},
       {"run.order", Names(), ""},
       {.key = "run.device", .fallback = std::string("auto"), .choices = {"auto", "cpu"}}});
}

TEST(Settings, LaterLayersWin) {
  Settings settings = sample();
  settings.load_toml("[train]\npatience = 3\ndropout = 0\n[run]\norder = ['a', 'b']", "one.toml");
  settings.load_toml("train.patience = 4", "two.toml");
  EXPECT_EQ(settings.integer("train.patience"), 4);
  EXPECT_EQ(settings.real("train.dropout"), 0);
  EXPECT_EQ(settings.names("run.order"), (Names{"a", "b"}));
  settings.assign("train.patience = 7");
  settings.assign("run.order=c, d");
  settings.assign("data.drop_leaked=False");
  EXPECT_EQ(settings.integer("train.patience"), 7);
  EXPECT_EQ(settings.names("run.order"), (Names{"c", "d"}));
  EXPECT_FALSE(settings.flag("data.drop_leaked"));
}

TEST(Settings, PathsInAFileAreRelativeToIt) {
  Settings settings = sample();
  settings.load_toml("data.dir = 'reviews'", "configs/a.toml");
  EXPECT_EQ(settings.path("data.dir"), "configs/reviews");
  settings.load_toml("data.dir = '/reviews'", "configs/a.toml");
  EXPECT_EQ(settings.path("data.dir"), "/reviews");
}

TEST(Settings, MistakesNameThePlaceAndTheRemedy) {
  const auto loading = [](const char* toml) {
    return [toml] { sample().load_toml(toml, "a.toml"); };
  };
  const auto setting = [](const char* text) { return [text] { sample().assign(text); }; };
  EXPECT_THAT(loading("\n[train]\npatiense = 3"), refuses("a.toml:3", "'train.patience'"));
  EXPECT_THAT(loading("train.patience = 2.5"), refuses("a.toml:1", "whole number"));
  EXPECT_THAT(loading("train.patience = '3'"), refuses("whole number"));
  EXPECT_THAT(loading("train.dropout = nan"), refuses("from 0 to 0.99"));
  EXPECT_THAT(loading("run.order = [1]"), refuses("list of names"));
  EXPECT_THAT(loading("\n\n[train"), refuses("a.toml:3"));
  EXPECT_THAT(setting("dropout=0.1"), refuses("--set", "'train.dropout'"));
  EXPECT_THAT(setting("train.patience=0"), refuses("from 1 to 100"));
  EXPECT_THAT(setting("train.patience=3x"), refuses("'3x'"));
  EXPECT_THAT(setting("train.patience"), refuses("KEY=VALUE"));
  EXPECT_THAT(setting("run.device=cpus"), refuses("did you mean 'cpu'"));
  EXPECT_THAT(setting("run.order=a,a"), refuses("twice"));
}

TEST(Settings, WhatIsWrittenReadsBackTheSame) {
  Random random(Key(1));
  const Names pieces{"a", "\"", "\\", "'", "#", "\n", "é", "]", "=", "\x01"};
  for (int trial = 0; trial < 200; ++trial) {
    std::string name = "x";
    for (int i = 0; i < 6; ++i) name += pieces[random.below(pieces.size())];
    Settings written = sample();
    written.set("run.order", name + "y", "test");
    written.set("train.dropout", fmt::format("{}", random.uniform(0, 0.99)), "test");
    Settings read = sample();
    read.load_toml(written.to_toml(), "a.toml");
    ASSERT_EQ(read.names("run.order"), written.names("run.order"));
    ASSERT_EQ(read.real("train.dropout"), written.real("train.dropout"));
  }
}

}  // namespace
}  // namespace kan
