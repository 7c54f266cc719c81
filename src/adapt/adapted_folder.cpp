#include "adapt/adapted_folder.hpp"

#include "encoder/json_file.hpp"
#include "model/migrations.hpp"

namespace kan {

void write_adapted(const Pretrained& base, Adaptation adaptation, const Path& folder) {
  base.weights().write_with(std::move(adaptation.layers), folder / "model.safetensors");
  if (!adaptation.low_rank.empty() && !base.weights().update()) {
    LowRankUpdate::write(adaptation.low_rank, first_part_of(base.fingerprint()),
                         folder / "update.safetensors");
  }
  for (const char* name :
       {"tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json",
        "sentence_bert_config.json", "vocab.txt", "sentencepiece.bpe.model"}) {
    if (exists(base.folder() / name)) write_file(folder / name, read_file(base.folder() / name));
  }
  write_file(folder / "README.md", adaptation.card);
  auto config =
      read_json_file(base.folder() / "config.json", [](nlohmann::json json) { return json; });
  config["kan_dist"] = {{"format", 1},
                        {"layer", base.options().layer},
                        {"prefix", base.options().prefix},
                        {"goal", adaptation.goal}};
  for (const char* key : {"dtype", "torch_dtype"}) {
    if (config.contains(key)) config[key] = "float32";
  }
  write_file(folder / "config.json", config.dump(2) + "\n");
}

std::string goal_of_adapted(const Path& folder) {
  if (!exists(folder / "config.json")) return "";
  return read_json_file(folder / "config.json", [](const nlohmann::json& json) {
    return json.contains("kan_dist") ? json["kan_dist"].value("goal", "") : "";
  });
}

}  // namespace kan
