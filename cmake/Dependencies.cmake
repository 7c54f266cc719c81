# Everything comes from CMAKE_PREFIX_PATH; nothing is downloaded.
find_package(CLI11 2.1 REQUIRED)
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(spdlog REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(hwy 1.1 REQUIRED)

# For libraries whose packages carry no CMake file, or one that needs their command-line tools.
function(kan_find_library name header)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${name} lib${name} REQUIRED)
  find_library(${name}_LIBRARY NAMES ${name} ${ARGN} NAMES_PER_DIR REQUIRED)
  add_library(dependency::${name} UNKNOWN IMPORTED)
  set_target_properties(dependency::${name} PROPERTIES
    IMPORTED_LOCATION "${${name}_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${${name}_INCLUDE_DIR}")
endfunction()
kan_find_library(utf8proc utf8proc.h)
kan_find_library(cld2 cld2/public/compact_lang_det.h)
kan_find_library(uchardet uchardet.h)
kan_find_library(zip zip.h)
kan_find_library(xxhash xxhash.h)
kan_find_library(lbfgs lbfgs.h)

# The C library has iconv, but where GNU libiconv is installed its header hides that one.
find_library(iconv_library iconv)
if(NOT iconv_library)
  set(iconv_library "")
endif()

find_path(cereal_INCLUDE_DIR cereal/cereal.hpp REQUIRED)
add_library(dependency::cereal INTERFACE IMPORTED)
set_target_properties(dependency::cereal PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "${cereal_INCLUDE_DIR}")

find_path(eigen_INCLUDE_DIR Eigen/Eigenvalues PATH_SUFFIXES eigen3 REQUIRED)
add_library(dependency::eigen INTERFACE IMPORTED)
set_target_properties(dependency::eigen PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "${eigen_INCLUDE_DIR}"
  INTERFACE_COMPILE_DEFINITIONS EIGEN_DONT_PARALLELIZE)

# A site that lacks one of these still gets all the rest, and is told what it does without.
macro(kan_optional option loss)
  foreach(found ${ARGN})
    if(${option} AND NOT ${found})
      message(WARNING "${option} is off, since its libraries were not found: ${loss}")
      set(${option} OFF)
    endif()
  endforeach()
endmacro()
find_package(OpenSSL QUIET COMPONENTS Crypto)
find_package(OpenMP QUIET COMPONENTS CXX)
find_package(CURL 7.85 QUIET)
find_package(dnnl 3 QUIET CONFIG)
find_library(sentencepiece_LIBRARY sentencepiece)
kan_optional(KAN_ONEDNN "encoders run only in fp32" dnnl_FOUND OpenMP_CXX_FOUND)
kan_optional(KAN_HUB "encoders come only from folders and the cache" CURL_FOUND OPENSSL_FOUND)
kan_optional(KAN_SENTENCEPIECE "encoders need WordPiece" sentencepiece_LIBRARY OPENSSL_FOUND)
find_package(prometheus-cpp 1 QUIET CONFIG)
# The listener overrides a part of it that only the single header shows.
find_path(httplib_INCLUDE_DIR httplib.h)
if(httplib_INCLUDE_DIR)
  file(STRINGS "${httplib_INCLUDE_DIR}/httplib.h" httplib_FOUND REGEX "VERSION \"0\\.43\\.")
endif()
kan_optional(KAN_SERVER "there is no kan_dist serve" httplib_FOUND prometheus-cpp_FOUND)
if(KAN_SERVER)
  add_library(dependency::httplib INTERFACE IMPORTED)
  set_target_properties(dependency::httplib PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${httplib_INCLUDE_DIR}"
    INTERFACE_COMPILE_DEFINITIONS "CPPHTTPLIB_LISTEN_BACKLOG=4096;CPPHTTPLIB_HEADER_MAX_COUNT=64")
endif()
if(KAN_SENTENCEPIECE)
  kan_find_library(sentencepiece sentencepiece_processor.h)
endif()

if(KAN_CUDA)
  # LibTorch's CMake files turn this into nvcc's flags, and ignore CMAKE_CUDA_ARCHITECTURES.
  set(TORCH_CUDA_ARCH_LIST "8.0;9.0+PTX" CACHE STRING "The GPUs to compile for")
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
  enable_language(CUDA)
  find_package(CUDAToolkit 12.5 REQUIRED)
  kan_find_library(nccl nccl.h libnccl.so.2)
endif()

if(KAN_NEURAL)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI REQUIRED COMPONENTS CXX)
  find_package(Torch 2.4 REQUIRED)
endif()

# CMake learned nvcc's flag for C++20 only in 3.25.2, just after Debian 12's release of it.
if(KAN_CUDA AND NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
