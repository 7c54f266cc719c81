#pragma once

#include <array>

/// The flags that stand for settings, and the commands that take each.
namespace kan::cli {

constexpr unsigned trains = 1;
constexpr unsigned benchmarks = 2;
constexpr unsigned learns = 4;
constexpr unsigned opens_model = 8;
constexpr unsigned computes = 16;
constexpr unsigned reads_reviews = 32;
constexpr unsigned reads_folder = 64;
constexpr unsigned learns_domains = 128;
constexpr unsigned chooses_system = 256;
constexpr unsigned forms_groups = 512;
constexpr unsigned encodes = 1024;
constexpr unsigned serves = 2048;
constexpr unsigned finds_aspects = 4096;
constexpr unsigned adapts = 8192;
constexpr unsigned adds_domain = 16384;

struct FlagSpec {
  const char* flag;
  const char* key;
  const char* value;  ///< empty for a switch
  const char* help;
  unsigned uses;
};

constexpr std::array setting_flags{
    FlagSpec{"--data", "data.dir", "DIR", "Folder of tasks; without it the data are synthetic",
             trains | benchmarks},
    FlagSpec{"--data", "data.dir", "DIR", "Folder with each domain's reviews", reads_folder},
    FlagSpec{"--data", "data.dir", "DIR", "Folder with each domain's reviews", adds_domain},
    FlagSpec{"--data", "data.dir", "DIR", "Folder of tasks, in place of --train", adapts},
    FlagSpec{"--system", "domains.system", "NAME", "cbs, counts, cumulative, doc or svm",
             chooses_system},
    FlagSpec{"--order", "experiment.order", "A,B,C", "Only these domains", learns_domains},
    FlagSpec{"--vectors", "data.vectors", "FILE", "Word vectors, as text or from embed",
             trains | benchmarks | opens_model | learns_domains},
    FlagSpec{"--encoder", "data.encoder", "NAME|DIR",
             "For analytic: small, base, large, multilingual, a Hugging Face name or a folder",
             trains | benchmarks | opens_model | encodes},
    FlagSpec{"--out", "experiment.out", "DIR", "Output folder", trains},
    FlagSpec{"--methods", "experiment.methods", "A,B",
             "From analytic, best, kan, ncl, one, ewc, hat, owm, srk, lsc, joint and kan-random",
             trains},
    FlagSpec{"--method,--methods", "experiment.methods", "NAME",
             "The method of a new model; else analytic, or best with --vectors", learns},
    FlagSpec{"--sequences", "experiment.sequences", "N", "How many orders of the tasks", trains},
    FlagSpec{"--tasks", "experiment.tasks", "N", "Use the first N tasks of each order",
             trains | benchmarks},
    FlagSpec{"--order", "experiment.order", "A,B,C", "One order for every sequence",
             trains | benchmarks},
    FlagSpec{"--seed", "experiment.seed", "N", "Decides all that is random",
             trains | learns | reads_folder | adds_domain | adapts},
    FlagSpec{"--group-size", "run.group_size", "N", "Most ranks that share a batch",
             trains | benchmarks | forms_groups},
    FlagSpec{"--device", "run.device", "KIND", "auto, cpu or cuda",
             trains | benchmarks | computes | serves},
    FlagSpec{"--threads", "run.threads", "N", "CPU threads for each rank",
             trains | benchmarks | computes | serves},
    FlagSpec{"--host", "serve.host", "HOST", "The address to listen on; else 127.0.0.1", serves},
    FlagSpec{"--port", "serve.port", "N", "Else 8080; 0 takes a free one", serves},
    FlagSpec{"--no-keys", "serve.no_keys", "", "Serve beyond loopback to anyone", serves},
    FlagSpec{"--keys", "serve.keys", "FILE", "Lines of a key and a task that it opens", serves},
    FlagSpec{"--aspect-list", "data.aspect_list", "FILE", "Aspects to add, strike or join",
             finds_aspects},
    FlagSpec{"--aspect-heads", "data.aspect_heads", "FILE.h5",
             "From aspects learn, for another encoder", finds_aspects},
    FlagSpec{"--format", "data.format", "KIND", "csv, tsv, json, jsonl, fasttext or text",
             reads_reviews},
    FlagSpec{"--encoding", "data.encoding", "NAME", "Such as utf-16 or windows-1250",
             reads_reviews},
    FlagSpec{"--separator", "data.separator", "MARK", "One character, or tab", reads_reviews},
    FlagSpec{"--header", "data.header", "yes|no", "Whether the first row names the columns",
             reads_reviews},
    FlagSpec{"--quotes", "data.quotes", "yes|no", "Whether quotes wrap cells", reads_reviews},
    FlagSpec{"--text-column", "data.text_column", "A,B",
             "By name, or number from 1; several are joined", reads_reviews},
    FlagSpec{"--label-column", "data.label_column", "NAME", "By name, or number from 1",
             reads_reviews},
    FlagSpec{"--id-column", "data.id_column", "NAME", "What predict carries to its output",
             reads_reviews},
    FlagSpec{"--aspect-column", "data.aspect_column", "NAME",
             "Each label is about this part of its text", reads_reviews},
    FlagSpec{"--sheet", "data.sheet", "NAME", "Of a workbook that has several", reads_reviews},
    FlagSpec{"--label-map", "data.label_map", "FROM=TO,...",
             "Rename labels; an empty TO leaves one out", reads_reviews},
    FlagSpec{"--stars", "data.stars", "merge|keep", "Labels 1 to 5 are ratings, or each is a class",
             reads_reviews},
    FlagSpec{"--new-classes", "data.new_classes", "A,B",
             "These labels are new classes, and no slips", reads_reviews},
    FlagSpec{"--skip-bad", "data.skip_bad", "", "Count malformed records and go on",
             reads_reviews}};

}  // namespace kan::cli
