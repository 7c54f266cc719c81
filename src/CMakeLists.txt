# The inference half, which becomes libkan. .ci/layers.py says which folder may include what.
kan_library(core
  SOURCES balance.cpp child_process.cpp cores.cpp error.cpp files.cpp hash.cpp installation.cpp locks.cpp log.cpp
          random.cpp settings.cpp state.cpp stop.cpp text.cpp
  USES fmt::fmt Threads::Threads
  HIDES spdlog::spdlog tomlplusplus::tomlplusplus dependency::utf8proc dependency::xxhash
        ${CMAKE_DL_LIBS})

kan_library(text
  SOURCES no_answer.cpp normalise.cpp passages.cpp tokenizer.cpp unicode.cpp untokenise.cpp word_piece.cpp
  USES kan_core
  HIDES dependency::utf8proc)
kan_either(kan_text KAN_SENTENCEPIECE text/sentence_piece dependency::sentencepiece OpenSSL::Crypto)

kan_library(data
  SOURCES byte_source.cpp dates.cpp encoding.cpp label_meaning.cpp labels.cpp line_reader.cpp
          near_labels.cpp odd_labels.cpp read_options.cpp reader_program.cpp record_reader.cpp reviews.cpp shards.cpp
          task_source.cpp
          formats/column_names.cpp formats/columns.cpp formats/json.cpp formats/json_rows.cpp
          formats/json_text.cpp formats/lines.cpp formats/parser.cpp formats/rows.cpp
          formats/table.cpp formats/table_shape.cpp
  USES kan_text
  HIDES ZLIB::ZLIB dependency::uchardet dependency::zip dependency::utf8proc ${iconv_library}
        nlohmann_json::nlohmann_json)

kan_library(store
  SOURCES hdf5.cpp state_file.cpp vector_reader.cpp vector_writer.cpp
  USES kan_core
  HIDES HDF5::HDF5)

kan_library(kernels
  SOURCES comparison.cpp thread_pool.cpp cpu/cpu_gru.cpp cpu/cpu_transformer.cpp cpu/linear.cpp
          cpu/packed_weights.cpp cpu/simd.cpp cpu/step_kernels.cpp
  USES kan_core
  HIDES hwy::hwy)
# Highway includes this file again for each instruction set.
set_source_files_properties(kernels/cpu/simd.cpp kernels/cuda/cuda_kernels.cu PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)
kan_either(kan_kernels KAN_ONEDNN kernels/cpu/onednn DNNL::dnnl ${OpenMP_CXX_LIBRARIES})

kan_library(encoders
  SOURCES audit.cpp corpus.cpp embed.cpp row_cache.cpp synthetic.cpp word_encoder.cpp
          pretrained/adapted_folder.cpp pretrained/bert.cpp pretrained/focus.cpp pretrained/hub.cpp pretrained/pretrained.cpp
          pretrained/safetensors.cpp
          pretrained/sentence_encoder.cpp pretrained/tokenizer_files.cpp
  USES kan_data kan_kernels kan_store
  HIDES nlohmann_json::nlohmann_json)
kan_either(kan_encoders KAN_HUB encoders/pretrained/download CURL::libcurl OpenSSL::Crypto)

kan_library(model
  SOURCES export.cpp json.cpp migrations.cpp schema.cpp starter.cpp vectors.cpp
  USES kan_encoders
  HIDES nlohmann_json::nlohmann_json)

kan_library(layers IN infer/layers
  SOURCES chain.cpp classifier.cpp weights.cpp
  USES kan_kernels kan_model)

kan_library(methods
  SOURCES catalogue.cpp aspects/heads.cpp aspects/list.cpp aspects/tagger.cpp
          best/bucket_table.cpp best/classifier.cpp best/ngram_model.cpp
          best/polarity.cpp hat/classifier.cpp lsc/naive_bayes.cpp lsc/virtual_counts.cpp
          srk/classifier.cpp
  USES kan_layers)

kan_library(analytic IN methods/analytic
  SOURCES client.cpp clients.cpp discriminant.cpp explanation.cpp general.cpp heads.cpp known_rows.cpp regression.cpp
          ridge.cpp routes.cpp sums.cpp validation.cpp
  USES kan_model
  HIDES dependency::eigen)

kan_library(infer
  SOURCES aspect_finder.cpp encoder_answerer.cpp predictor.cpp scores.cpp word_answerer.cpp
  USES kan_analytic kan_methods)

add_library(kan SHARED infer/model.cpp)
target_link_libraries(kan PRIVATE kan_infer)
target_include_directories(kan INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_compile_features(kan INTERFACE cxx_std_17)
set_target_properties(kan PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

add_executable(callers EXCLUDE_FROM_ALL ../bench/callers.cpp)
target_link_libraries(callers PRIVATE kan kan_options Threads::Threads)

# The rest of what needs neither LibTorch nor MPI, and the front program.
kan_library(comm
  SOURCES cards.cpp comm.cpp cores.cpp job.cpp launcher.cpp nccl_comm.cpp wait.cpp
  USES kan_core)

kan_library(train
  SOURCES checkpoint.cpp checkpointer.cpp encoding.cpp encoding_team.cpp gru_chooser.cpp learner.cpp
          options.cpp shared_work.cpp update_folder.cpp
  USES kan_comm kan_infer
  HIDES nlohmann_json::nlohmann_json)

kan_library(counting IN methods
  SOURCES analytic/train.cpp best/train_ngrams.cpp lsc/train.cpp
  USES kan_train)

kan_library(analysis
  SOURCES aspects/benchmark.cpp aspects/conllu.cpp aspects/crf.cpp aspects/extractor.cpp
          aspects/files.cpp aspects/learn_heads.cpp aspects/learn_tagger.cpp aspects/summary.cpp
          insights/calendar.cpp insights/findings.cpp insights/ledger.cpp insights/study.cpp
          insights/synonyms.cpp insights/terms.cpp
          domains/centre.cpp domains/detector.cpp domains/detectors.cpp domains/doc.cpp
          domains/domain_model.cpp domains/router.cpp domains/svm.cpp domains/texts.cpp
          domains/tf_idf.cpp domains/word_counts.cpp
          topics/corpus.cpp topics/knowledge.cpp topics/lifelong.cpp topics/must_links.cpp
          topics/sampler.cpp
  USES kan_counting
  HIDES dependency::lbfgs dependency::svm)

kan_library(experiment
  SOURCES experiment.cpp job_board.cpp layout.cpp metrics.cpp orders.cpp plan.cpp
          progress_display.cpp records.cpp results.cpp run_folder.cpp sequence_run.cpp
          statistics.cpp status.cpp survey.cpp watchdog.cpp
          report/charts.cpp report/collection.cpp report/comparison.cpp report/plots.cpp
          report/published.cpp report/report.cpp report/table.cpp report/tables.cpp
  USES kan_train
  HIDES dependency::boost_math nlohmann_json::nlohmann_json)

add_executable(claims EXCLUDE_FROM_ALL ../bench/claims.cpp)
target_link_libraries(claims PRIVATE kan_counting kan_experiment)

kan_library(clients IN update
  SOURCES client_inputs.cpp client_model.cpp client_sums.cpp learn_client.cpp outlook.cpp
          row_changes.cpp start.cpp upkeep.cpp
  USES kan_counting)

add_executable(crowd EXCLUDE_FROM_ALL ../bench/crowd.cpp)
target_link_libraries(crowd PRIVATE kan_clients)

kan_library(records IN apps/records
  SOURCES answers.cpp reports.cpp
  USES kan_clients nlohmann_json::nlohmann_json)
target_compile_definitions(kan_records PUBLIC KAN_VERSION="${PROJECT_VERSION}")

kan_library(server IN apps/server
  SOURCES api.cpp batcher.cpp body.cpp keys.cpp
  USES kan_records)
kan_either(kan_server KAN_SERVER apps/server/server dependency::httplib prometheus-cpp::core)
if(KAN_SERVER)
  file(READ apps/server/page.html page)
  file(READ apps/server/openapi.json openapi)
  set_directory_properties(PROPERTIES
    CMAKE_CONFIGURE_DEPENDS "apps/server/page.html;apps/server/openapi.json")
  configure_file(apps/server/assets.hpp.in apps/server/assets.hpp @ONLY)
  target_include_directories(kan_server PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
  target_sources(kan_server PRIVATE apps/server/listener.cpp)
endif()

kan_library(insights IN apps/insights
  SOURCES figures.cpp page.cpp plots.cpp
  USES kan_analysis kan_experiment kan_records)
file(READ apps/insights/page.css insights_style)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS apps/insights/page.css)
configure_file(apps/insights/style.hpp.in apps/insights/style.hpp @ONLY)
target_include_directories(kan_insights PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

kan_library(cli IN apps/cli
  SOURCES analysis_flags.cpp aspects.cpp bench_encoder.cpp coloured_words.cpp command_line.cpp
          config_text.cpp embed.cpp encode.cpp eval.cpp export.cpp inputs.cpp insights.cpp
          inspect.cpp inspect_model.cpp inspect_reviews.cpp learn.cpp main.cpp model_flags.cpp
          predict.cpp record_stream.cpp report.cpp serve.cpp status.cpp to_label.cpp topics.cpp
          upkeep.cpp
  USES kan_insights kan_server
  HIDES CLI11::CLI11 ${CMAKE_DL_LIBS})
set_source_files_properties(apps/cli/inputs.cpp PROPERTIES
  COMPILE_DEFINITIONS KAN_HAS_CUDA=$<IF:$<BOOL:${KAN_CUDA}>,true,false>)
# These only arrange what the others compute, and optimising them doubles the build.
foreach(target kan_cli kan_experiment kan_insights kan_server)
  target_compile_options(${target} PRIVATE -Og)
endforeach()

# The trainer keeps the program's name, for ps and the like.
set(trainer_folder "${PROJECT_BINARY_DIR}/${KAN_TRAINER_DIR}")
add_executable(kan_dist apps/cli/hand_over.cpp)
target_link_libraries(kan_dist PRIVATE kan_cli)
target_compile_definitions(kan_dist PRIVATE KAN_TRAINER_FROM_BIN="../${KAN_TRAINER_DIR}/kan_dist")

if(NOT KAN_NEURAL)
  return()
endif()

# The training stack, and the trainer.
kan_library(mpi IN comm
  SOURCES mpi.cpp
  USES kan_comm
  HIDES MPI::MPI_CXX)

kan_library(torch IN train/torch
  SOURCES batch.cpp classifier.cpp cpu_device.cpp device.cpp engine.cpp evaluation.cpp fit.cpp
          fused_step.cpp
          layers.cpp learner.cpp packed_texts.cpp reference_gru.cpp stepper.cpp tensors.cpp
          transformer.cpp
  USES kan_train
  HIDES torch)

if(KAN_CUDA)
  kan_library(cuda IN .
    SOURCES comm/nccl_calls.cpp kernels/cuda/cuda_kernels.cu
    USES kan_comm
    HIDES dependency::nccl CUDA::cublas CUDA::cudart)
  add_executable(check_kernels kernels/cuda/check_kernels.cpp)
  target_link_libraries(check_kernels PRIVATE kan_cuda kan_kernels CUDA::cudart)
  set_target_properties(check_kernels PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${trainer_folder}")
  add_dependencies(kan_dist check_kernels)
  target_sources(kan_torch PRIVATE train/torch/cuda/cuda_device.cpp)
  target_link_libraries(kan_torch PRIVATE kan_cuda CUDA::cudart)
else()
  target_sources(kan_torch PRIVATE train/torch/cuda/absent.cpp)
endif()

kan_library(learners IN methods
  SOURCES adapt/train.cpp adapt/train_benchmark.cpp adapt/train_encoder.cpp adapt/train_inputs.cpp
          adapt/train_method.cpp
          train.cpp best/train.cpp ewc/train.cpp ewc/train_fisher.cpp hat/train.cpp joint/train.cpp
          kan/train.cpp kan/train_benchmark.cpp owm/train.cpp plain/train.cpp srk/train.cpp
  USES kan_counting kan_torch
  HIDES torch)

kan_library(update
  SOURCES inputs.cpp update.cpp
  USES kan_clients kan_learners)

kan_library(domain_training IN analysis/domains
  SOURCES train.cpp train_benchmark.cpp train_doc.cpp train_network.cpp
  USES kan_analysis kan_torch
  HIDES torch)

add_executable(kan_trainer apps/cli/adapt.cpp apps/cli/bench.cpp apps/cli/domains.cpp
  apps/cli/train.cpp apps/cli/training_stack.cpp)
target_link_libraries(kan_trainer PRIVATE kan_cli kan_domain_training kan_mpi kan_update)
target_compile_options(kan_trainer PRIVATE -Og)
set_target_properties(kan_trainer PROPERTIES OUTPUT_NAME kan_dist
  RUNTIME_OUTPUT_DIRECTORY "${trainer_folder}")
add_dependencies(kan_dist kan_trainer)
