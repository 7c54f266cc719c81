kan_library(core
  SOURCES balance.cpp error.cpp files.cpp hash.cpp log.cpp random.cpp settings.cpp state.cpp
          stop.cpp text.cpp
  USES fmt::fmt Threads::Threads
  HIDES spdlog::spdlog tomlplusplus::tomlplusplus dependency::utf8proc dependency::xxhash)

kan_library(comm
  SOURCES cards.cpp comm.cpp cores.cpp launcher.cpp mpi.cpp nccl_comm.cpp wait.cpp
  USES kan_core
  HIDES MPI::MPI_CXX)

kan_library(store
  SOURCES hdf5.cpp state_file.cpp vector_reader.cpp vector_writer.cpp
  USES kan_core
  HIDES HDF5::HDF5)

kan_library(kernels
  SOURCES thread_pool.cpp cpu/cpu_gru.cpp cpu/packed_weights.cpp cpu/simd.cpp
  USES kan_core
  HIDES hwy::hwy)

kan_library(data
  SOURCES audit.cpp corpus.cpp embed.cpp encoder.cpp labels.cpp line_reader.cpp normalise.cpp
          reviews.cpp shards.cpp synthetic.cpp task_source.cpp tokenizer.cpp
  USES kan_store
  HIDES ZLIB::ZLIB dependency::zip dependency::utf8proc)

kan_library(run
  SOURCES experiment.cpp job_board.cpp layout.cpp metrics.cpp options.cpp orders.cpp
          progress_display.cpp records.cpp results.cpp run_folder.cpp sequence_run.cpp status.cpp
          survey.cpp watchdog.cpp
  USES kan_comm kan_data
  HIDES nlohmann_json::nlohmann_json)

if(NOT KAN_NEURAL)
  return()
endif()

kan_library(neural
  SOURCES batch.cpp benchmark.cpp catalogue.cpp cpu_device.cpp device.cpp engine.cpp fit.cpp
          gru_check.cpp layers.cpp learner.cpp options.cpp reference_gru.cpp stepper.cpp
          tensors.cpp methods/kan.cpp methods/plain.cpp
  USES kan_kernels kan_run
  HIDES torch)

if(KAN_CUDA)
  target_sources(kan_comm PRIVATE comm/nccl_calls.cpp)
  target_link_libraries(kan_comm PRIVATE dependency::nccl CUDA::cudart)
  target_sources(kan_kernels PRIVATE kernels/cuda/cuda_gru.cu)
  target_link_libraries(kan_kernels PRIVATE CUDA::cublas CUDA::cudart)
  target_sources(kan_neural PRIVATE neural/cuda/cuda_device.cpp)
  target_link_libraries(kan_neural PRIVATE CUDA::cudart)
else()
  target_sources(kan_neural PRIVATE neural/cuda/absent.cpp)
endif()

kan_library(cli
  SOURCES bench.cpp command_line.cpp embed.cpp inputs.cpp report.cpp status.cpp train.cpp
  USES kan_neural
  HIDES CLI11::CLI11 nlohmann_json::nlohmann_json)
set_source_files_properties(cli/command_line.cpp PROPERTIES
  COMPILE_DEFINITIONS KAN_VERSION="${PROJECT_VERSION}")

add_executable(kan_dist cli/main.cpp)
target_link_libraries(kan_dist PRIVATE kan_cli)
