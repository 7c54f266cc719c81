#include "text/tokenizer.hpp"

#include <fmt/ranges.h>

#include "base/random.hpp"
#include "support/scratch.hpp"

namespace kan {
namespace {

std::string joined(const std::vector<std::string>& tokens) {
  return fmt::format("{}", fmt::join(tokens, " "));
}

TEST(Tokenizer, RawAndTokenisedTextMeet) {
  struct Case {
    const char *raw, *tokenised, *tokens;
  };
  for (const auto& [raw, tokenised, tokens] : {
           Case{"It hasn't worked.", "It has n't worked .", "it has n't worked ."},
           Case{"I can't, won't; CANNOT!", "I ca n't , wo n't ; CAN NOT !",
                "i ca n't , wo n't ; can not !"},
           Case{"The baby's (kids') toy", "The baby 's ( kids ' ) toy",
                "the baby 's ( kids ' ) toy"},
           Case{"a \"good\" one", "a `` good '' one", "a '' good '' one"},
           Case{"a &#34;good&quot; one", "a & # 34 ; good & quot ; one", "a '' good '' one"},
           Case{"don’t “say”… so", "don & # 8217 ; t & # x201C ; say '' ... so",
                "do n't '' say '' ... so"},
           Case{"$1,000.50 at 10:30: 5%", "$ 1,000.50 at 10:30 : 5 %", "$ 1,000.50 at 10:30 : 5 %"},
           Case{"well-made--and cheap..", "well-made -- and cheap..", "well-made -- and cheap ..."},
           Case{"AT&T &amp;amp; R&D;", "AT & T & amp ; R & D ;", "at & t & r & d ;"},
           Case{"CAFÉ\u00a0ok\u200b\x01now", "caf&Eacute; ok now", "café ok now"},
           Case{"cafe\u0301", "café", "café"},
           Case{"I'm gonna; you'd've", "I 'm gon na ; you 'd 've", "i 'm gon na ; you 'd 've"},
       }) {
    EXPECT_EQ(joined(tokenize(raw)), tokens);
    EXPECT_EQ(joined(tokenize(tokenised)), tokens);
  }
}

TEST(Tokenizer, UnknownTokensComeApartAtPunctuation) {
  EXPECT_EQ(joined(split_at_punctuation("doesn't.the")), "does n't . the");
  EXPECT_EQ(joined(split_at_punctuation("'quoted")), "' quoted");
  EXPECT_EQ(joined(split_at_punctuation("good👍")), "good 👍");
  EXPECT_EQ(split_at_punctuation("naïve").size(), 1);
}

TEST(Tokenizer, ItsOwnOutputIsAFixedPoint) {
  const std::vector<std::string> fragments{"a", "B", "n't", "'s", "'",  "\"",     ".",   "..",
                                           ",", ":", "1",   " ",  " ",  "-",      "(",   "!",
                                           "`", "é", "’",   "…",  "\t", "cannot", "\xff"};
  Random random(Key(6));
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text;
    for (int i = random.below(12); i > 0; --i) text += fragments[random.below(fragments.size())];
    const auto tokens = tokenize(text);
    ASSERT_EQ(tokenize(joined(tokens)), tokens) << text;
  }
}

TEST(Tokenizer, AnyBytesGiveCleanTokens) {
  constexpr std::string_view likely = "&#;x 0129amp'";
  Random random(Key(7));
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text(random.below(24), ' ');
    for (char& byte : text) {
      byte = random.below(4) == 0 ? static_cast<char>(random.bits())
                                  : likely[random.below(likely.size())];
    }
    for (const std::string& token : tokenize(text)) {
      ASSERT_FALSE(token.empty());
      ASSERT_EQ(token.find(' '), std::string::npos);
      ASSERT_EQ(printable(token), token);
      ASSERT_EQ(fmt::format("{}", fmt::join(split_at_punctuation(token), "")), token);
    }
  }
}

}  // namespace
}  // namespace kan
