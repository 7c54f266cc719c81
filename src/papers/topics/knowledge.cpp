#include "papers/topics/knowledge.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "model/learning/update_folder.hpp"

namespace kan::topics {

State to_state(const Topics& topics) {
  std::string words;
  Array<double> probabilities{{std::ssize(topics), std::ssize(topics.at(0))}, {}};
  for (const Topic& topic : topics) {
    for (const auto& [word, probability] : topic) {
      words += word + "\n";
      probabilities.values.push_back(probability);
    }
  }
  State state;
  state.set("words", words);
  state.set("probabilities", probabilities);
  return state;
}

Topics topics_from(const State& state) {
  const auto words = split(state.text("words"), '\n');
  const auto& [shape, values] = state.get<Array<double>>("probabilities");
  const auto is_probability = [](double value) { return value > 0 && value < 2; };
  if (shape.size() != 2 || values.empty() || words.size() != values.size() + 1 ||
      !std::ranges::all_of(values, is_probability)) {
    throw InputError("a topic's words and probabilities do not fit each other");
  }
  Topics topics(shape[0]);
  for (std::size_t i = 0; i < values.size(); ++i)
    topics[i / shape[1]].emplace_back(words[i], values[i]);
  return topics;
}

Knowledge load_knowledge(const Path& path) {
  return read_state_file(path, knowledge_format, [](const State& state) {
    Knowledge knowledge;
    for (std::int64_t index = 0; index < state.integer("count"); ++index) {
      const State domain = state.group(fmt::format("domains/{}", index));
      knowledge[domain.text("name")] = topics_from(domain);
    }
    return knowledge;
  });
}

void extend_knowledge(const Path& path, const Knowledge& more) {
  update_state_file(path, knowledge_format, [&] {
    Knowledge all = more;
    if (exists(path)) all.merge(load_knowledge(path));
    State state;
    int index = 0;
    for (const auto& [name, topics] : all) {
      State domain = to_state(topics);
      domain.set("name", name);
      state.nest(fmt::format("domains/{}", index++), std::move(domain));
    }
    state.set_integer("count", index);
    return state;
  });
}

}  // namespace kan::topics
