#include "text/no_answer.hpp"

#include <gtest/gtest.h>

namespace kan {
namespace {

TEST(NoAnswer, IsWhatExportsAndPeoplePutInAnEmptyCell) {
  for (const char* text :
       {"",        " \t",    "<br />", "<p>&nbsp;</p>", "N/A",         "n.a.",
        "#N/A",    "<NA>",   ".",      "...",           "-",           "\u2014",
        "?!",      "None",   "NULL",   "nan",           "No comment.", "[deleted]",
        "(blank)", "\u200b", "\u3002", "\xff",          "\\n",         "#VALUE!",
        "#NAME?",  "\\N",    "NaT"})
    EXPECT_TRUE(is_no_answer(text)) << text;
}

TEST(NoAnswer, IsNoReviewHoweverShort) {
  for (const char* text :
       {"ok", "No", "A+", "10/10", ":(", "\U0001f44d", "\u2605\u2605", "\u597d", "None better",
        "Empty.", "Deleted!", "<b>bad</b>", "Na ja", "Value!", "#value"})
    EXPECT_FALSE(is_no_answer(text)) << text;
}

}  // namespace
}  // namespace kan
