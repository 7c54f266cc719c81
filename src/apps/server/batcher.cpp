#include "apps/server/batcher.hpp"

#include <algorithm>

#include "apps/server/refusal.hpp"
#include "clients/aspects/finder.hpp"
#include "encoder/likely_tokens.hpp"
#include "text/language.hpp"
#include "text/no_answer.hpp"

namespace kan::server {
namespace {

/// The mentions of a text's sentences arrive in any order.
void put_in_order(std::vector<Mention>& mentions, std::string_view text) {
  std::ranges::sort(mentions, {}, &Mention::place);
  count_in_code_points(mentions, text);
}

}  // namespace

/// Its pieces of work are each text's label and then, for aspects, each of that text's sentences.
struct Batcher::Request {
  [[nodiscard]] bool is_at_a_sentence() const { return !sentences.empty(); }
  [[nodiscard]] bool has_pieces() const { return is_at_a_sentence() || next_text < texts.size(); }
  [[nodiscard]] std::string_view next_piece() const {
    return is_at_a_sentence() ? sentences.back().of(texts[next_text - 1]) : texts[next_text];
  }
  /// In tokens. An explanation encodes a passage again for each word.
  [[nodiscard]] std::size_t next_cost() const {
    constexpr std::size_t passage = 40;
    const std::size_t tokens = likely_tokens(next_piece());
    return question.explain && !is_at_a_sentence() ? tokens * std::min(tokens, passage) : tokens;
  }
  [[nodiscard]] std::size_t texts_waiting() const {
    return texts.size() - next_text + (is_at_a_sentence() ? 1 : 0);
  }

  std::uint64_t client;
  const Predictor& predictor;
  bool finds_aspects;
  Question question;  ///< without the aspects
  Names texts;
  Names about;
  std::vector<Answer> answers = std::vector<Answer>(texts.size());
  std::vector<std::vector<Mention>> mentions = std::vector<std::vector<Mention>>(texts.size());
  std::size_t next_text = 0;
  std::vector<Stretch> sentences;  ///< what is left of the text before that one, last first
  std::size_t pieces_in_hand = 0;
  std::exception_ptr failure;
  std::condition_variable done;
};

struct Batcher::Batch {
  struct Place {
    Request* request;
    std::size_t text;
    std::size_t offset;  ///< of the sentence in that text
  };

  [[nodiscard]] bool suits(const Request& other) const {
    if (places.empty()) return true;
    const Request& first = *places[0].request;
    return &other.predictor == &first.predictor && other.question == first.question &&
           other.is_at_a_sentence() == of_sentences &&
           tokens + other.next_cost() <= first.predictor.tokens_in_a_batch();
  }

  void run() {
    const Request& first = *places[0].request;
    try {
      if (of_sentences) {
        mentions = first.predictor.mentions(first.question, texts);
      } else {
        answers = first.predictor.answer(first.question, texts, about);
      }
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  }

  void deliver() {
    for (std::size_t i = 0; i < places.size(); ++i) {
      const auto [request, text, offset] = places[i];
      if (failure) {
        request->failure = failure;
      } else if (of_sentences) {
        for (Mention& mention : mentions[i]) {
          mention.place = {offset + mention.place.begin, offset + mention.place.end};
          request->mentions[text].push_back(std::move(mention));
        }
      } else {
        request->answers[text] = std::move(answers[i]);
      }
      if (--request->pieces_in_hand == 0 && !request->has_pieces()) request->done.notify_one();
    }
  }

  bool of_sentences = false;
  std::size_t tokens = 0;
  Names texts, about;
  std::vector<Place> places;
  std::vector<Answer> answers;
  std::vector<std::vector<Mention>> mentions;
  std::exception_ptr failure;
};

Batcher::Batcher(int workers, std::size_t most_waiting, std::function<void(std::size_t)> on_batch)
    : worker_count_(workers), most_waiting_(most_waiting), on_batch_(std::move(on_batch)) {
  for (int i = 0; i < workers; ++i)
    workers_.emplace_back([this](const std::stop_token& stop) { work(stop); });
}

std::vector<Answer> Batcher::answer(const Client& client, const Predictor& predictor,
                                    Question question, Names texts, Names about) {
  const bool finds_aspects = std::exchange(question.aspects, false);
  Request request{client.id,           predictor,        finds_aspects,
                  std::move(question), std::move(texts), std::move(about)};
  if (request.texts.empty()) return {};
  std::unique_lock lock(mutex_);
  admit(request);
  const auto is_done = [&] { return request.pieces_in_hand == 0 && !request.has_pieces(); };
  while (!request.done.wait_for(lock, std::chrono::milliseconds(50), is_done)) {
    if (!client.has_gone()) continue;
    withdraw(request);
    request.done.wait(lock, is_done);
    throw Refusal(499, "the client has gone");
  }
  lock.unlock();
  if (request.failure) std::rethrow_exception(request.failure);
  for (std::size_t text = 0; text < request.texts.size(); ++text) {
    put_in_order(request.mentions[text], request.texts[text]);
    request.answers[text].aspects = std::move(request.mentions[text]);
  }
  return std::move(request.answers);
}

std::size_t Batcher::waiting() const {
  const std::scoped_lock lock(mutex_);
  return waiting_;
}

// Those who have filled the queue cannot keep another client from its share of it.
void Batcher::admit(Request& request) {
  const std::size_t count = request.texts.size();
  const auto own = lines_.find(request.client);
  const bool is_new = own == lines_.end();
  const std::size_t share = most_waiting_ / (lines_.size() + (is_new ? 1 : 0));
  if (waiting_ + count > most_waiting_ && (is_new ? 0 : own->second.waiting) + count > share)
    throw Refusal(429, "the queue is full; try again shortly");
  Line& line = is_new ? lines_[request.client] = {.served = least_served_} : own->second;
  line.requests.push_back(&request);
  line.waiting += count;
  waiting_ += count;
  arrived_.notify_one();
}

void Batcher::withdraw(Request& request) {
  if (!request.has_pieces()) return;
  Line& line = lines_.at(request.client);
  line.waiting -= request.texts_waiting();
  waiting_ -= request.texts_waiting();
  request.next_text = request.texts.size();
  request.sentences.clear();
  std::erase(line.requests, &request);
  if (line.requests.empty()) lines_.erase(request.client);
}

Batcher::Batch Batcher::take() {
  Batch batch;
  // Few texts are spread over the workers. A text's sentences may fill a batch.
  const std::size_t fair_share = (waiting_ + worker_count_ - 1) / worker_count_;
  while (batch.of_sentences || batch.texts.size() < fair_share) {
    Line* next = nullptr;
    for (auto& [client, line] : lines_) {
      if (batch.suits(*line.requests.front()) && (next == nullptr || line.served < next->served))
        next = &line;
    }
    if (next == nullptr) break;
    if (batch.texts.empty()) least_served_ = next->served;
    take_piece(*next->requests.front(), batch);
  }
  return batch;
}

// A client's own requests take turns too, piece by piece.
void Batcher::take_piece(Request& request, Batch& batch) {
  Line& line = lines_.at(request.client);
  const std::size_t waited = request.texts_waiting();
  const std::size_t tokens = request.next_cost();
  batch.texts.emplace_back(request.next_piece());
  batch.tokens += tokens;
  line.served += tokens;
  batch.of_sentences = request.is_at_a_sentence();
  if (batch.of_sentences) {
    batch.places.push_back({&request, request.next_text - 1, request.sentences.back().begin});
    request.sentences.pop_back();
  } else {
    const std::size_t text = request.next_text++;
    batch.places.push_back({&request, text, 0});
    if (request.question.about) batch.about.push_back(request.about[text]);
    if (request.finds_aspects && !is_no_answer(request.texts[text])) {
      request.sentences = passages_in(request.texts[text]);
      std::ranges::reverse(request.sentences);
    }
  }
  ++request.pieces_in_hand;
  line.waiting -= waited - request.texts_waiting();
  waiting_ -= waited - request.texts_waiting();
  line.requests.pop_front();
  if (request.has_pieces()) line.requests.push_back(&request);
  if (line.requests.empty()) lines_.erase(request.client);
}

void Batcher::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (arrived_.wait(lock, stop, [&] { return !lines_.empty(); })) {
    Batch batch = take();
    if (!lines_.empty()) arrived_.notify_one();
    lock.unlock();
    batch.run();
    on_batch_(batch.texts.size());
    lock.lock();
    batch.deliver();
  }
}

}  // namespace kan::server
