#include "apps/server/batcher.hpp"

#include "apps/server/refusal.hpp"

namespace kan::server {
namespace {

/// Tokenising is the workers' job, so the queue goes by the usual length of a token.
std::size_t likely_tokens(const std::string& text) { return 4 + text.size() / 4; }

/// A GRU wants many more rows in a batch than a transformer does.
std::size_t tokens_in_a_batch(const Predictor& predictor) {
  return predictor.model().identity.is_analytic() ? 384 : 8192;
}

}  // namespace

struct Batcher::Request {
  const Predictor& predictor;
  Question question;
  Names texts;
  Names about;
  std::vector<Answer> answers = std::vector<Answer>(texts.size());
  std::size_t taken = 0;
  std::size_t answered = 0;
  std::exception_ptr failure;
  std::condition_variable done;
};

struct Batcher::Batch {
  Names texts;
  Names about;
  std::vector<std::pair<Request*, std::size_t>> places;
};

Batcher::Batcher(int workers, std::size_t most_waiting, std::function<void(std::size_t)> on_batch)
    : worker_count_(workers), most_waiting_(most_waiting), on_batch_(std::move(on_batch)) {
  for (int i = 0; i < workers; ++i)
    workers_.emplace_back([this](const std::stop_token& stop) { work(stop); });
}

std::vector<Answer> Batcher::answer(const Predictor& predictor, Question question, Names texts,
                                    Names about) {
  Request request{predictor, std::move(question), std::move(texts), std::move(about)};
  const std::size_t count = request.texts.size();
  if (count == 0) return {};
  std::unique_lock lock(mutex_);
  if (waiting_ + count > most_waiting_) throw Refusal(429, "the queue is full; try again shortly");
  waiting_ += count;
  queue_.push_back(&request);
  arrived_.notify_one();
  request.done.wait(lock, [&] { return request.answered == count; });
  if (request.failure) std::rethrow_exception(request.failure);
  return std::move(request.answers);
}

std::size_t Batcher::waiting() const {
  const std::scoped_lock lock(mutex_);
  return waiting_;
}

Batcher::Batch Batcher::take() {
  const Request& first = *queue_.front();
  const std::size_t fair_share = (waiting_ + worker_count_ - 1) / worker_count_;
  Batch batch;
  for (std::size_t tokens = 0;
       tokens < tokens_in_a_batch(first.predictor) && batch.texts.size() < fair_share;) {
    const auto next = std::ranges::find_if(queue_, [&](const Request* other) {
      return &other->predictor == &first.predictor && other->question == first.question;
    });
    if (next == queue_.end()) break;
    Request* const request = *next;
    queue_.erase(next);
    tokens += likely_tokens(batch.texts.emplace_back(std::move(request->texts[request->taken])));
    if (first.question.about) batch.about.push_back(request->about[request->taken]);
    batch.places.emplace_back(request, request->taken++);
    if (request->taken < request->texts.size()) queue_.push_back(request);
  }
  waiting_ -= batch.texts.size();
  return batch;
}

void Batcher::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (arrived_.wait(lock, stop, [&] { return !queue_.empty(); })) {
    const Batch batch = take();
    if (!queue_.empty()) arrived_.notify_one();
    lock.unlock();
    const Request& first = *batch.places.front().first;
    std::vector<Answer> answers(batch.texts.size());
    std::exception_ptr failure;
    try {
      answers = first.predictor.answer(first.question, batch.texts, batch.about);
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    on_batch_(answers.size());
    lock.lock();
    for (std::size_t i = 0; const auto& [request, place] : batch.places) {
      request->answers[place] = std::move(answers[i++]);
      if (failure) request->failure = failure;
      if (++request->answered == request->answers.size()) request->done.notify_one();
    }
  }
}

}  // namespace kan::server
