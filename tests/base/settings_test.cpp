#include "base/settings.hpp"

#include "base/random.hpp"
#include "support/scratch.hpp"

namespace kan {
namespace {

using test::refuses;

enum class Kind : std::uint8_t { automatic, cpu };

struct Sample : OptionGroup {
  int patience = integer("train.patience", 5, "", {1, 100});
  double dropout = real("train.dropout", 0.5, "", {0, 0.99});
  bool drop_leaked = flag("data.drop_leaked", true, "");
  Path dir = path("data.dir", "", "");
  Names order = list("run.order", {}, "");
  Kind device = choice<Kind>("run.device", "", {"auto", "cpu"});
};

Settings sample() { return Settings(options_of<Sample>()); }

TEST(Settings, AGroupAloneHasItsDefaultsAndChoicesBecomeEnumerators) {
  EXPECT_EQ(Sample{}.patience, 5);
  Settings settings = sample();
  EXPECT_EQ(settings.get<Sample>().device, Kind::automatic);
  settings.assign("run.device=cpu");
  EXPECT_EQ(settings.get<Sample>().device, Kind::cpu);
}

TEST(Wording, SpellsTheNamesInAMessageAndNeverThoseInAUsersText) {
  set_wording([](std::string_view name) { return "--" + std::string(name); });
  const std::string message = InputError("{}: give `task`, or `out`", "`task`").what();
  set_wording(nullptr);
  EXPECT_EQ(message, "`task`: give --task, or --out");
}

TEST(Settings, LaterLayersWin) {
  Settings settings = sample();
  settings.load_toml("[train]\npatience = 3\ndropout = 0\n[run]\norder = ['a', 'b']", "one.toml");
  settings.load_toml("train.patience = 4", "two.toml");
  EXPECT_EQ(settings.get<Sample>().patience, 4);
  EXPECT_EQ(settings.get<Sample>().dropout, 0);
  EXPECT_EQ(settings.get<Sample>().order, (Names{"a", "b"}));
  settings.assign("train.patience = 7");
  settings.assign("run.order=c, d");
  settings.assign("data.drop_leaked=False");
  EXPECT_EQ(settings.get<Sample>().patience, 7);
  EXPECT_EQ(settings.get<Sample>().order, (Names{"c", "d"}));
  EXPECT_FALSE(settings.get<Sample>().drop_leaked);
}

TEST(Settings, PathsInAFileAreRelativeToIt) {
  Settings settings = sample();
  settings.load_toml("data.dir = 'reviews'", "configs/a.toml");
  EXPECT_EQ(settings.get<Sample>().dir, "configs/reviews");
  settings.load_toml("data.dir = '/reviews'", "configs/a.toml");
  EXPECT_EQ(settings.get<Sample>().dir, "/reviews");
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
  EXPECT_THAT(setting("dropout=0.1"), refuses("`set`", "'train.dropout'"));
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
    ASSERT_EQ(read.get<Sample>().order, written.get<Sample>().order);
    ASSERT_EQ(read.get<Sample>().dropout, written.get<Sample>().dropout);
  }
}

}  // namespace
}  // namespace kan
