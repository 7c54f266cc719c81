#include "clients/ready/make.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "clients/client_model.hpp"
#include "clients/encoding.hpp"
#include "clients/family.hpp"
#include "clients/general.hpp"
#include "clients/ready/fit.hpp"
#include "clients/stored_encoder.hpp"
#include "encoder/corpus.hpp"
#include "model/classes.hpp"
#include "model/starter.hpp"

namespace kan {

namespace {

LabelledTexts read_domain(const TaskFiles& files, const ReadOptions& reading) {
  LabelledTexts all;
  for (const auto& [split, path] : files) {
    if (split == "test") continue;
    ReviewFile file = read_reviews(path, reading);
    LabelledTexts own =
        Labels(sentiment_classes(), /*learned_from_stars=*/false, file).take_from(file);
    for (const std::string& remark : remarks_on(file)) log::warn("{}", remark);
    std::ranges::move(own.texts, std::back_inserter(all.texts));
    std::ranges::copy(own.labels, std::back_inserter(all.labels));
  }
  return all;
}

std::map<std::string, LabelledTexts> read_domains(const ReadyRequest& request,
                                                  const Settings& settings) {
  const Path folder = settings.get<DataOptions>().dir;
  std::map<std::string, LabelledTexts> domains;
  for (const auto& [name, files] : find_task_files(folder))
    domains[name] = read_domain(files, settings.get<ReadOptions>());
  std::erase_if(domains, [](auto& domain) { return domain.second.texts.empty(); });
  if (domains.size() < 2)
    throw InputError("{} holds fewer than two domains, so none can be left out; add a file",
                     show(folder));
  for (const auto& [name, weight] : request.weights) {
    const bool is_known =
        domains.contains(name) || std::ranges::count(sentiment_classes(), name) > 0;
    if (!is_known || !std::isfinite(weight) || weight <= 0)
      throw InputError(
          "`weight` must give a class, or a domain of {}, a number above 0; correct {}",
          show(folder), quote(name));
  }
  return domains;
}

/// Of the negative and positive rows alone, so that they can be merged with any other task's.
analytic::Sums polar_sums(std::span<const analytic::Domain> domains, std::size_t width) {
  std::vector<float> vectors;
  std::vector<int> labels;
  for (const auto& [rows, weight] : domains) {
    for (int row = 0; row < rows.size(); ++row) {
      if (rows.label(row) == 1) continue;
      std::ranges::copy(rows.vectors().subspan(row * width, width), std::back_inserter(vectors));
      labels.push_back(rows.label(row) / 2);
    }
  }
  std::vector<double> totals(analytic::totals_size(2, width));
  analytic::add_rows(vectors, labels, 2, totals);
  return analytic::Sums::from_totals(totals, 2, width);
}

}  // namespace

std::vector<DomainScore> make_ready_model(const ReadyRequest& request, Settings settings,
                                          EncodingTeam team) {
  require_hdf5_name(request.output);
  if (exists(request.output))
    throw InputError("{} exists; name another file, or remove it", show(request.output));
  const std::map<std::string, LabelledTexts> texts = read_domains(request, settings);
  const std::string place = settings.get<DataOptions>().encoder;
  std::shared_ptr<const Pretrained> pretrained;
  std::optional<analytic::Sums> sums;
  std::optional<analytic::Pool> pool;
  if (request.pool.empty()) {
    pretrained = std::make_shared<Pretrained>(place, settings.get<EncoderOptions>());
  } else {
    const Path path = model_file(request.pool);
    require_sums(load_model(path), path, worded("`pool`"));
    const ClientModel model = ClientModel::load(path);
    sums = merge_sentiment(model.clients.all());
    if (!sums)
      throw InputError("{} has no task of sentiment that others may draw on; see kan_dist inspect",
                       show(path));
    pool = {*sums, general_head(model.clients.all()).value_or(analytic::Head())};
    pretrained = encoder_of(model.identity, path, place);
  }

  const auto weight_of = [&](const std::string& name, double usual) {
    return request.weights.contains(name) ? request.weights.at(name) : usual;
  };
  const analytic::ClassWeights classes{weight_of("negative", 1), weight_of("neutral", 0.6),
                                       weight_of("positive", 1)};
  ThreadPool threads(team.backend.threads);
  Encoding encoding(pretrained, std::move(team), no_deadline);
  std::vector<analytic::Domain> domains;
  std::vector<DomainScore> scores;
  for (const auto& [name, own] : texts) {
    Documents rows = documents_of(own, tokeniser_for(*pretrained, /*of_aspects=*/false));
    rows.set_vectors(encoding.vectors(rows, {name}));
    scores.push_back({name, rows.size()});
    domains.push_back({std::move(rows), weight_of(name, 1)});
  }
  if (!sums) sums = polar_sums(domains, encoding.width());
  require_learnable(*sums);
  analytic::ReadyFit fit = fit_ready_head(domains, classes, pool ? &*pool : nullptr, threads);
  for (std::size_t i = 0; i < scores.size(); ++i) scores[i].accuracy = fit.left_out[i];

  const std::string name = "starter";
  settings.load(pretrained->settings(), request.output);
  ClientModel model{
      {.id = {analytic_method},
       .tasks = {{.name = name,
                  .classes = sentiment_classes(),
                  .fingerprint = Hasher().add_values(fit.head.weight).hex(),
                  .is_ready = true}},
       .settings = settings.spelled(analytic_entry().decisive_options()),
       .vectors_fingerprint = pretrained->fingerprint(),
       .vectors_place = pretrained->place(),
       .encoder_commit = pretrained->commit()},
      {{{.task = name, .train_rows = static_cast<int>(sums->rows()), .stars = true}}}};
  model.clients.set_ready(name, {TextHandling::spelled_out, /*refuses_foreign=*/true},
                          merge(std::array{analytic::Part{&*sums, {0, 2}}}, 3),
                          std::move(fit.head));
  make_folder(absolute(request.output).parent_path());
  std::move(model).save(request.output);
  return scores;
}

}  // namespace kan
