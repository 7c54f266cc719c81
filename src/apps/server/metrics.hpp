#pragma once

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace kan::server {

/// No label comes from a caller or a model, so they name no task and are few.
struct Metrics {
  [[nodiscard]] std::string text() const {
    return prometheus::TextSerializer().Serialize(registry.Collect());
  }

  using Bounds = prometheus::Histogram::BucketBoundaries;
  using Counters = prometheus::Family<prometheus::Counter>;

  template <typename Kind>
  prometheus::Family<Kind>& family(prometheus::detail::Builder<Kind> builder,
                                   const std::string& name, const char* help) {
    return builder.Name("kan_" + name).Help(help).Register(registry);
  }

  prometheus::Registry registry;
  Counters& requests =
      family(prometheus::BuildCounter(), "requests_total", "Requests, by route and status");
  Counters& reloads =
      family(prometheus::BuildCounter(), "reloads_total", "Changed files, by kind and outcome");
  prometheus::Histogram& seconds =
      family(prometheus::BuildHistogram(), "request_duration_seconds",
             "From a prediction's body to its answer")
          .Add({}, Bounds{0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30});
  prometheus::Histogram& batches =
      family(prometheus::BuildHistogram(), "batch_size", "Texts in a batch")
          .Add({}, Bounds{1, 2, 4, 8, 16, 32, 64, 128});
  prometheus::Gauge& waiting =
      family(prometheus::BuildGauge(), "queue_size", "Texts that wait for a worker").Add({});
  prometheus::Gauge& connections =
      family(prometheus::BuildGauge(), "connections", "Open connections").Add({});
};

}  // namespace kan::server
