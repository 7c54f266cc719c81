# Each folder is one target, and may use only those above it. None of these needs LibTorch or MPI.
kan_library(base
  SOURCES balance.cpp child_process.cpp cores.cpp error.cpp files.cpp hash.cpp hdf5.cpp
          installation.cpp locks.cpp log.cpp random.cpp settings.cpp state.cpp state_file.cpp
          stop.cpp text.cpp vector_reader.cpp vector_writer.cpp
  USES fmt::fmt Threads::Threads nlohmann_json::nlohmann_json
  HIDES HDF5::HDF5 spdlog::spdlog tomlplusplus::tomlplusplus dependency::utf8proc dependency::xxhash
        ${CMAKE_DL_LIBS})

kan_library(text
  SOURCES emoji.cpp language.cpp no_answer.cpp normalise.cpp passages.cpp tokenizer.cpp unicode.cpp
  USES kan_base
  HIDES dependency::cld2 dependency::utf8proc)
file(READ text/emoji_names.tsv emoji_names)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS text/emoji_names.tsv)
configure_file(text/emoji_names.hpp.in text/emoji_names.hpp @ONLY)
target_include_directories(kan_text PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

kan_library(tables
  SOURCES byte_source.cpp dates.cpp encoding.cpp label_meaning.cpp labels.cpp line_reader.cpp
          near_labels.cpp odd_labels.cpp read_options.cpp reader_program.cpp record_reader.cpp
          reviews.cpp scores.cpp tags.cpp task_source.cpp workbook.cpp writer.cpp
          formats/chooser.cpp formats/column_names.cpp formats/columns.cpp formats/halves.cpp
          formats/header.cpp formats/profile.cpp
          formats/json.cpp formats/json_rows.cpp formats/json_text.cpp formats/lines.cpp
          formats/parser.cpp formats/rows.cpp formats/table.cpp formats/table_shape.cpp
  USES kan_text
  HIDES ZLIB::ZLIB dependency::uchardet dependency::zip dependency::utf8proc ${iconv_library})

kan_library(kernels OPTIMISE 3
  SOURCES comparison.cpp thread_pool.cpp cpu/byte_matrix.cpp cpu/cpu_gru.cpp cpu/cpu_transformer.cpp
          cpu/linear.cpp cpu/packed_weights.cpp cpu/quantised_matrix.cpp cpu/simd.cpp
          cpu/step_kernels.cpp
  USES kan_base
  HIDES hwy::hwy)
# The build type Quick optimises nothing else, but unoptimised SIMD code is too slow even for tests.
target_compile_options(kan_kernels PRIVATE $<$<CONFIG:Quick>:-O1>)
# Highway includes this file again for each instruction set.
set_source_files_properties(kernels/cpu/simd.cpp kernels/cuda/cuda_kernels.cu PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)
kan_either(kan_kernels KAN_ONEDNN kernels/cpu/onednn DNNL::dnnl ${OpenMP_CXX_LIBRARIES})

kan_library(comm
  SOURCES comm.cpp cores.cpp gpus.cpp job.cpp launcher.cpp nccl_comm.cpp wait.cpp
  USES kan_base dependency::cereal)

kan_library(model
  SOURCES classes.cpp family.cpp json.cpp migrations.cpp predictor.cpp schema.cpp scores.cpp
          starter.cpp trainer.cpp learning/audit.cpp learning/checkpoint.cpp
          learning/checkpointer.cpp learning/corpus.cpp learning/learner.cpp
          learning/shared_work.cpp learning/start.cpp learning/update_folder.cpp
  USES kan_comm kan_kernels kan_tables
  HIDES ${CMAKE_DL_LIBS})
target_compile_definitions(kan_model PRIVATE KAN_HAS_CUDA=$<IF:$<BOOL:${KAN_CUDA}>,true,false>)

kan_library(encoder
  SOURCES bert.cpp corpus.cpp encoding_team.cpp focus.cpp hub.cpp hub_settings.cpp
          encoder_name.cpp low_rank_update.cpp pretrained.cpp safetensors.cpp sentence_encoder.cpp
          tokenizers/tokenizer_files.cpp tokenizers/untokenise.cpp tokenizers/word_piece.cpp
          words.cpp
  USES kan_model)
kan_either(kan_encoder KAN_HUB encoder/download CURL::libcurl OpenSSL::Crypto)
kan_either(kan_encoder KAN_SENTENCEPIECE encoder/tokenizers/sentence_piece dependency::sentencepiece
  OpenSSL::Crypto)

kan_library(clients
  SOURCES answerer.cpp client.cpp client_model.cpp clients.cpp discriminant.cpp encoding.cpp
          explanation.cpp family.cpp general.cpp heads.cpp known_rows.cpp learner.cpp minimise.cpp
          regression.cpp routes.cpp statistics.cpp stored_encoder.cpp tag_heads.cpp upkeep.cpp
          validation.cpp ready/fit.cpp ready/languages.cpp ready/make.cpp ready/prior.cpp
          update/encoded_rows.cpp update/inputs.cpp update/row_changes.cpp update/summary.cpp
          update/update.cpp
          aspects/chain.cpp aspects/crf.cpp aspects/finder.cpp aspects/first_heads.cpp
          aspects/heads.cpp aspects/learn_heads.cpp aspects/learn_network.cpp aspects/list.cpp
          aspects/marker.cpp aspects/marks.cpp aspects/network.cpp
  USES kan_encoder
  HIDES dependency::eigen dependency::lbfgs)
# This puts the aspects in a group of their own, which another core compiles.
set_target_properties(kan_clients PROPERTIES UNITY_BUILD_BATCH_SIZE 27)

kan_library(gru OPTIMISE 3
  SOURCES answerer.cpp classifier.cpp corpus.cpp family.cpp gru_chooser.cpp shards.cpp
          update_inputs.cpp weights.cpp best/bucket_table.cpp best/classifier.cpp
          best/ngram_model.cpp best/polarity.cpp best/with_ngrams.cpp hat/classifier.cpp
          lsc/learner.cpp lsc/naive_bayes.cpp lsc/virtual_counts.cpp srk/classifier.cpp
          vectors/embed.cpp vectors/row_cache.cpp vectors/stored_vectors.cpp vectors/synthetic.cpp
          vectors/word_encoder.cpp
  USES kan_model)

kan_library(adapt
  SOURCES adapted_folder.cpp
  USES kan_encoder)

kan_library(catalogue OPTIMISE 1
  SOURCES catalogue.cpp settings.cpp
  USES kan_clients kan_gru)

kan_library(insights
  SOURCES calendar.cpp clusters.cpp figures.cpp findings.cpp html.cpp judges.cpp ledger.cpp
          naming.cpp page.cpp plots.cpp reader.cpp reading.cpp sheets.cpp source.cpp store.cpp
          study.cpp synonyms.cpp terms.cpp theme_list.cpp themes.cpp trends.cpp
  USES kan_clients)
file(READ insights/page.css insights_style)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS insights/page.css)
configure_file(insights/style.hpp.in insights/style.hpp @ONLY)
target_include_directories(kan_insights PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

kan_library(papers OPTIMISE 3
  SOURCES domains/centre.cpp domains/detector.cpp domains/detectors.cpp domains/doc.cpp
          domains/domain_model.cpp domains/router.cpp domains/svm.cpp domains/texts.cpp
          domains/tf_idf.cpp domains/train.cpp domains/word_counts.cpp lcrf/benchmark.cpp
          lcrf/conllu.cpp lcrf/extractor.cpp lcrf/files.cpp lcrf/summary.cpp topics/corpus.cpp
          topics/knowledge.cpp topics/lifelong.cpp topics/must_links.cpp topics/sampler.cpp
  USES kan_catalogue)

kan_library(experiment OPTIMISE 1
  SOURCES experiment.cpp job_board.cpp layout.cpp metrics.cpp orders.cpp plan.cpp
          progress_display.cpp records.cpp results.cpp run_folder.cpp sequence_run.cpp
          statistics.cpp status.cpp survey.cpp watchdog.cpp report/charts.cpp report/collection.cpp
          report/comparison.cpp report/plots.cpp report/published.cpp report/report.cpp
          report/table.cpp report/tables.cpp
  USES kan_adapt kan_catalogue
  HIDES dependency::eigen)

kan_library(api OPTIMISE 1
  SOURCES answers.cpp evaluate.cpp insights.cpp inspect.cpp inspect_model.cpp inspect_reviews.cpp
          models.cpp reports.cpp
  USES kan_experiment kan_insights kan_papers)
target_compile_definitions(kan_api PUBLIC KAN_VERSION="${PROJECT_VERSION}")

add_library(kan SHARED apps/library/model.cpp)
target_link_libraries(kan PRIVATE kan_api)
target_link_options(kan PRIVATE LINKER:--gc-sections)
target_include_directories(kan INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_compile_features(kan INTERFACE cxx_std_17)
set_target_properties(kan PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

kan_library(apps/server OPTIMISE 1
  SOURCES batcher.cpp body.cpp keys.cpp routes.cpp
  USES kan_api)
kan_either(kan_server KAN_SERVER apps/server/server dependency::httplib prometheus-cpp::core)
if(KAN_SERVER)
  file(READ apps/server/page.html page)
  file(READ apps/server/openapi.json openapi)
  set_property(DIRECTORY APPEND PROPERTY
    CMAKE_CONFIGURE_DEPENDS apps/server/page.html apps/server/openapi.json)
  configure_file(apps/server/assets.hpp.in apps/server/assets.hpp @ONLY)
  target_include_directories(kan_server PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
  target_sources(kan_server PRIVATE apps/server/listener.cpp)
endif()

kan_library(apps/cli OPTIMISE 1
  SOURCES analysis_flags.cpp aspects.cpp bench_encoder.cpp coloured_words.cpp command_line.cpp
          config_text.cpp domains.cpp embed.cpp encode.cpp eval.cpp hand_over.cpp inputs.cpp
          insights.cpp inspect.cpp learn.cpp main.cpp model_flags.cpp predict.cpp record_stream.cpp
          report.cpp serve.cpp starter.cpp status.cpp to_label.cpp topics.cpp upkeep.cpp
  USES kan_server
  HIDES CLI11::CLI11)
target_compile_definitions(kan_cli PRIVATE KAN_TRAINER_FROM_BIN="../${KAN_TRAINER_DIR}/kan_dist")

add_executable(kan_dist apps/cli/front.cpp)
target_link_libraries(kan_dist PRIVATE kan_cli)

add_executable(callers EXCLUDE_FROM_ALL ../bench/callers.cpp)
target_link_libraries(callers PRIVATE kan kan_options Threads::Threads)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_library(older_processor MODULE EXCLUDE_FROM_ALL ../bench/older_processor.cpp)
  target_link_libraries(older_processor PRIVATE kan_options)
  set_target_properties(older_processor PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
endif()
foreach(benchmark claims crowd)
  add_executable(${benchmark} EXCLUDE_FROM_ALL ../bench/${benchmark}.cpp)
  target_link_libraries(${benchmark} PRIVATE kan_api)
endforeach()

if(NOT KAN_NEURAL)
  return()
endif()

# The trainer, which keeps the program's name for ps and the like.
set(trainer_folder "${PROJECT_BINARY_DIR}/${KAN_TRAINER_DIR}")

kan_library(comm/mpi
  SOURCES mpi.cpp
  USES kan_comm
  HIDES MPI::MPI_CXX)

kan_library(encoder/torch
  SOURCES packed_texts.cpp torch_bert.cpp transformer.cpp
  USES kan_encoder
  HIDES torch)

kan_library(gru/torch
  SOURCES batch.cpp classifier.cpp cpu_device.cpp device.cpp engine.cpp evaluation.cpp fit.cpp
          fused_step.cpp layers.cpp learner.cpp learners.cpp reference_gru.cpp stepper.cpp
          tensors.cpp update.cpp ../best/torch/method.cpp ../ewc/torch/fisher.cpp
          ../ewc/torch/method.cpp ../hat/torch/method.cpp ../joint/torch/method.cpp
          ../kan/torch/benchmark.cpp ../kan/torch/method.cpp ../owm/torch/method.cpp
          ../plain/torch/method.cpp ../srk/torch/method.cpp
  USES kan_encoder_torch kan_gru
  HIDES torch)

if(KAN_CUDA)
  kan_library(comm/cuda
    SOURCES nccl_calls.cpp
    USES kan_comm
    HIDES dependency::nccl CUDA::cudart)
  kan_library(kernels/cuda OPTIMISE 3
    SOURCES cuda_kernels.cu
    USES kan_kernels
    HIDES CUDA::cublas CUDA::cudart)
  add_executable(check_kernels kernels/cuda/check_kernels.cpp)
  target_link_libraries(check_kernels PRIVATE kan_kernels_cuda CUDA::cudart)
  set_target_properties(check_kernels PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${trainer_folder}")
  add_dependencies(kan_dist check_kernels)
  target_sources(kan_gru_torch PRIVATE gru/torch/cuda/cuda_device.cpp)
  target_link_libraries(kan_gru_torch PRIVATE kan_comm_cuda kan_kernels_cuda CUDA::cudart)
else()
  target_sources(kan_gru_torch PRIVATE gru/torch/cuda/absent.cpp)
endif()

kan_library(adapt/torch
  SOURCES adapt.cpp benchmark.cpp encoder.cpp frozen_matrix.cpp inputs.cpp method.cpp
  USES kan_adapt kan_catalogue kan_gru_torch
  HIDES torch)

kan_library(papers/domains/torch
  SOURCES benchmark.cpp doc_network.cpp doc_training.cpp
  USES kan_gru_torch kan_papers
  HIDES torch)

kan_library(experiment/torch OPTIMISE 1
  SOURCES on_device.cpp
  USES kan_adapt_torch kan_experiment)

add_executable(kan_trainer apps/cli/torch/adapt.cpp apps/cli/torch/bench.cpp
  apps/cli/torch/domains_benchmark.cpp apps/cli/torch/train.cpp apps/cli/torch/trainer.cpp)
target_link_libraries(kan_trainer PRIVATE kan_cli kan_comm_mpi kan_experiment_torch
  kan_papers_domains_torch)
target_compile_options(kan_trainer PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(kan_trainer PROPERTIES OUTPUT_NAME kan_dist
  RUNTIME_OUTPUT_DIRECTORY "${trainer_folder}")
add_dependencies(kan_dist kan_trainer)
