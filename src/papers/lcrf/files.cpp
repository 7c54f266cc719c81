#include "papers/lcrf/files.hpp"

#include "model/learning/update_folder.hpp"

namespace kan::aspects {

Sentences read_labelled(const Path& path) {
  Sentences sentences = read_conllu(LineReader(path));
  if (sentences[0].labels.empty()) {
    throw InputError("{}:{}: no token has a label; put Aspect=B or Aspect=I in the last column",
                     show(path), sentences[0].line);
  }
  return sentences;
}

void save_extractor(const Path& path, const Extractor& extractor) {
  update_state_file(path, extractor_format, [&] { return extractor.save(); });
}

Extractor load_extractor(const Path& path) {
  return read_state_file(path, extractor_format,
                         [](const State& state) { return Extractor(state); });
}

Store load_store(const Path& path) {
  return read_state_file(path, store_format, [](const State& state) {
    Store store;
    for (std::int64_t index = 0; index < state.integer("count"); ++index) {
      const State domain = state.group(fmt::format("domains/{}", index));
      store[domain.text("name")] = from_lines(domain.text("aspects"));
    }
    return store;
  });
}

void extend_store(const Path& path, const std::string& name, const Aspects& aspects) {
  update_state_file(path, store_format, [&] {
    Store store = exists(path) ? load_store(path) : Store();
    store[name] = aspects;
    State state;
    int index = 0;
    for (const auto& [domain, found] : store) {
      state.set(fmt::format("domains/{}/name", index), domain);
      state.set(fmt::format("domains/{}/aspects", index++), to_lines(found));
    }
    state.set_integer("count", index);
    return state;
  });
}

}  // namespace kan::aspects
