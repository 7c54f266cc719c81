#include <fmt/ranges.h>

#include <algorithm>

#include "apps/cli/inputs.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "papers/topics/lifelong.hpp"

namespace kan::cli {
namespace {

using topics::DomainTopics;
using topics::Fit;
using Results = std::vector<DomainTopics>;

double total(const Results& results, Fit DomainTopics::* fit, double Fit::* figure) {
  double sum = 0;
  for (const DomainTopics& domain : results) sum += domain.*fit.*figure;
  return sum;
}

double coherence(const Results& results, Fit DomainTopics::* fit) {
  return total(results, fit, &Fit::coherence) / static_cast<double>(results.size());
}

Names words_of(const topics::Topic& topic, std::size_t most) {
  Names words(std::min(most, topic.size()));
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = topic[i].first;
  return words;
}

Json as_json(const Results& results) {
  Json json{{"format", 1}};
  for (const auto& [name, fit] :
       {std::pair{"lda", &DomainTopics::lda}, {"ltm", &DomainTopics::ltm}}) {
    json["coherence"][name] = coherence(results, fit);
    json["tokens_per_s"][name] =
        total(results, fit, &Fit::draws) / total(results, fit, &Fit::seconds);
  }
  for (const auto& [name, lda, ltm] : results) {
    Json& domain = json["domains"].emplace_back(
        Json{{"name", name}, {"coherence", {{"lda", lda.coherence}, {"ltm", ltm.coherence}}}});
    for (std::size_t i = 0; i < ltm.topics.size(); ++i) {
      Json links = Json::array();
      for (const auto& [one, other] : ltm.links[i]) links.push_back(Names{one, other});
      domain["topics"].push_back(
          {{"words", words_of(ltm.topics[i], ltm.topics[i].size())}, {"must_links", links}});
    }
  }
  return json;
}

std::string as_text(const Results& results) {
  constexpr std::size_t shown = 10;
  std::string text;
  for (const auto& [name, lda, ltm] : results) {
    std::vector<Names> rows;
    for (std::size_t i = 0; i < ltm.topics.size(); ++i) {
      rows.push_back({std::to_string(i + 1),
                      fmt::format("{}", fmt::join(words_of(ltm.topics[i], shown), " "))});
      std::string links;
      for (const auto& [one, other] : ltm.links[i]) links += fmt::format(" {}+{}", one, other);
      if (!links.empty()) rows.push_back({"", "  must-links:" + links});
    }
    text += fmt::format("{}: coherence {:.1f}, against LDA's {:.1f}\n{}\n", printable(name),
                        ltm.coherence, lda.coherence, format_table(rows, 2));
  }
  return text + fmt::format("Mean coherence over {}: LTM {:.1f}, LDA {:.1f}. Higher is better.\n",
                            count_of(results.size(), "domain"),
                            coherence(results, &DomainTopics::ltm),
                            coherence(results, &DomainTopics::lda));
}

}  // namespace

int find_topics(const Job& job, const ModelArguments& model, const Path& out) {
  const Settings settings =
      agreed_settings(job, default_settings(options_of<topics::TopicOptions>()), model.settings);
  const Results results = topics::find_topics({model.task, model.file, out}, settings, job.world());
  return alone(job, [&] { print(model.json ? to_line(as_json(results)) : as_text(results)); });
}

}  // namespace kan::cli
