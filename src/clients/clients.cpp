#include "clients/clients.hpp"

#include <fmt/ranges.h>

#include <atomic>

#include "base/stop.hpp"
#include "base/text.hpp"
#include "clients/general.hpp"
#include "clients/stored.hpp"

namespace kan::analytic {
namespace {

KnownRows read_known_rows(State& state, const Sums& sums) {
  const std::int64_t count = std::ssize(state.get<Array<std::int64_t>>("rows").values) / 2;
  const auto table = take<std::int64_t>(state, "rows", {count, 2});
  std::vector<double> left = sums.counts;
  KnownRows rows;
  for (std::size_t at = 0; at < table.size(); at += 2) {
    const std::int64_t label = table[at + 1];
    if (label < 0 || label >= std::ssize(left) || --left[label] < 0)
      throw InputError("it lists rows that are not in its sums");
    rows.push_back({static_cast<std::uint64_t>(table[at]), static_cast<int>(label)});
  }
  std::ranges::sort(rows);
  return rows;
}

void read_sums(Client& client, State state, std::int64_t tasks) {
  const std::int64_t classes = std::ssize(client.solution.head.bias);
  const std::int64_t width = std::ssize(client.solution.head.centre);
  client.sums = {take<double>(state, "counts", {classes}),
                 take<double>(state, "class_sums", {classes, width}),
                 take<float>(state, "scatter", {width * (width + 1) / 2})};
  if (std::ranges::min(client.sums.counts) < 0 || client.sums.rows() < 2 ||
      client.sums.trace() <= 0)
    throw InputError("the sums of {} are those of no reviews", quote(client.name));
  // Up to version 4 three more figures follow, which were modelled and not measured.
  const bool has_more = state.get<Array<double>>("figures").values.size() == 5;
  const auto figures = take<double>(state, "figures", {has_more ? 5 : 2});
  client.as_source = {take<double>(state, "direction", {width}),
                      take<double>(state, "target", {width}),
                      take<double>(state, "midpoint", {width}), figures[0]};
  client.solution.fit = figures[1];
  client.solution.access = take<float>(state, "access", {tasks});
  if (state.entries().contains("rows")) client.rows = read_known_rows(state, client.sums);
  if (!state.entries().contains("files")) return;
  for (const std::string_view file : split(state.text("files"), ' '))
    client.files.emplace_back(file);
}

State write_sums(Client client) {
  const auto width = static_cast<std::int64_t>(client.sums.width());
  State state;
  put(state, "counts", std::move(client.sums.counts));
  put(state, "class_sums", std::move(client.sums.class_sums), width);
  put(state, "scatter", std::move(client.sums.scatter));
  put(state, "direction", std::move(client.as_source.direction));
  put(state, "target", std::move(client.as_source.target));
  put(state, "midpoint", std::move(client.as_source.midpoint));
  put<double>(state, "figures", {client.as_source.fit, client.solution.fit});
  put(state, "access", client.solution.access);
  std::vector<std::int64_t> rows;
  for (const auto& [hash, label] : client.rows)
    rows.insert(rows.end(), {static_cast<std::int64_t>(hash), label});
  if (!rows.empty()) put(state, "rows", std::move(rows), 2);
  if (!client.files.empty()) state.set("files", fmt::format("{}", fmt::join(client.files, " ")));
  return state;
}

}  // namespace

Clients::Clients(State tensors, State sums, std::span<const TaskRecord> tasks)
    : clients_(tasks.size()) {
  Heads stored = Heads::load(std::move(tensors), tasks);
  if (stored.terms.empty()) throw InputError("it has sums but no terms");
  for (std::size_t task = 0; const std::size_t place : places_by_name(tasks)) {
    Client& client = clients_[place];
    client = {.name = tasks[task++].name,
              .terms = stored.terms[place],
              .solution = {std::move(stored.tasks[place])}};
    read_sums(client, sums.extract(fmt::format("tasks/{}", place)), std::ssize(tasks));
  }
}

void Clients::set(const std::string& name, Terms terms, Sums sums, KnownRows rows, Names files) {
  SourceDirection as_source = source_direction_of(sums);
  const auto place = static_cast<std::ptrdiff_t>(place_of(name));
  if (place == std::ssize(clients_) || clients_[place].name != name) {
    for (Client& other : clients_)
      other.solution.access.insert(other.solution.access.begin() + place, 0);
    clients_.emplace(clients_.begin() + place);
  }
  clients_[place] = {name,
                     std::move(terms),
                     std::move(sums),
                     std::move(rows),
                     std::move(files),
                     std::move(as_source),
                     {.access = std::vector<float>(clients_.size())}};
}

void Clients::set_ready(const std::string& name, TextRules text, Sums sums, Head head) {
  set(name, {.balanced = true, .pooled = true, .positive = 2, .is_ready = true, .text = text},
      std::move(sums), {});
  Client& client = clients_[place_of(name)];
  client.solution.head = std::move(head);
  client.solution.fit = client.as_source.fit;
}

Names Clients::drawing_on(const std::string& name) const {
  const std::size_t place = place_of(name);
  Names names;
  for (const Client& other : clients_) {
    if (other.solution.access.at(place) != 0) names.push_back(other.name);
  }
  return names;
}

void Clients::remove(const std::string& name) {
  const auto place = static_cast<std::ptrdiff_t>(place_of(name));
  clients_.erase(clients_.begin() + place);
  for (Client& other : clients_) other.solution.access.erase(other.solution.access.begin() + place);
}

Names Clients::unpinned() const {
  Names names;
  for (const Client& client : clients_) {
    if (!client.terms.pinned) names.push_back(client.name);
  }
  return names;
}

std::vector<TextRules> Clients::text_rules() const {
  std::vector<TextRules> rules;
  rules.reserve(clients_.size());
  for (const Client& client : clients_) rules.push_back(client.terms.text);
  return rules;
}

void Clients::solve(const Names& names, ThreadPool& pool) {
  const Solver solver(clients_);
  std::atomic<bool> stopped = false;
  pool.for_each_checked(static_cast<int>(names.size()), [&](int index) {
    if (interrupted()) stopped = true;
    if (stopped) throw Stopped();
    Client& client = clients_.at(place_of(names[index]));
    // The other threads read a ready head meanwhile.
    if (!client.terms.is_ready) client.solution = solver.solve(client);
  });
}

Heads Clients::heads() const {
  Heads heads{.routes = Routes::fit(clients_), .text_rules = text_rules()};
  for (const Client& client : clients_) {
    heads.tasks.push_back(client.solution.head);
    heads.terms.push_back(client.terms);
  }
  heads.general = general_head(clients_);
  return heads;
}

State Clients::into_sums() && {
  State state;
  for (std::size_t place = 0; place < clients_.size(); ++place)
    state.nest(fmt::format("tasks/{}", place), write_sums(std::move(clients_[place])));
  return state;
}

std::size_t Clients::place_of(const std::string& name) const {
  return std::ranges::lower_bound(clients_, name, {}, &Client::name) - clients_.begin();
}

}  // namespace kan::analytic
