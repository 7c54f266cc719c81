#include <fmt/ranges.h>
#include "apps/cli/inputs.hpp"
#include "apps/cli/record_stream.hpp"
#include "base/text.hpp"
#include "papers/domains/train.hpp"
#include "text/no_answer.hpp"

namespace kan::cli {

int domains_train(const Job& job, const ModelArguments& model) {
  const Settings settings = agreed_settings(job, domain_settings(), model.settings);
  const Names names = train_domains(model.file, settings, job.world());
  return alone(job, [&] {
    print(fmt::format("{}: a {} model of {}\n", show(model.file),
                      settings.get<DomainOptions>().system_name(),
                      count_of(names.size(), "domain")));
  });
}

int domains_add(const Job& job, const ModelArguments& model, const Path& file) {
  return alone(job, [&] {
    const Names retrained =
        add_domain(model.file, model.task, file, overrides_from(model.settings));
    print(fmt::format("{}: added {}, and trained {} again{}{}\n", show(model.file), model.task,
                      count_of(retrained.size(), "similar domain"), retrained.empty() ? "" : ": ",
                      printable(fmt::format("{}", fmt::join(retrained, ", ")))));
  });
}

int domains_predict(const Job& job, const ModelArguments& model, const PredictArguments& predict) {
  return alone(job, [&] {
    DomainModel domains = open_domains(model.file, model.settings);
    const auto answer = [&](const RecordBatch& batch, std::span<Json> lines) {
      const std::vector<Verdict> verdicts = domains.recognise(batch.texts);
      for (std::size_t i = 0; i < verdicts.size(); ++i) {
        if (is_no_answer(batch.texts[i])) {
          lines[i].update({{"domain", nullptr},
                           {"nearest", nullptr},
                           {"probability", nullptr},
                           {"warning", no_text_warning}});
          continue;
        }
        const std::string_view nearest = domains.names()[verdicts[i].domain];
        lines[i].update({{"domain", verdicts[i].accepted ? nearest : unknown_domain},
                         {"nearest", nearest},
                         {"probability", rounded(verdicts[i].probability)}});
      }
    };
    answer_records(predict, layer(domain_settings(), model.settings).get<ReadOptions>(),
                   {"domain", "nearest", "probability", "warning"}, answer);
  });
}

}  // namespace kan::cli
