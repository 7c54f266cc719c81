# What all of our own targets share.
add_library(kan_options INTERFACE)
target_include_directories(kan_options INTERFACE
  "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/src")

# Without contraction the compiler fuses no multiply and add that we did not ask for, so every
# instruction set and optimisation level rounds as the source says.
set(kan_warnings -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -ffp-contract=off)
if(KAN_WERROR)
  list(APPEND kan_warnings -Werror)
endif()
set(kan_flags ${kan_warnings})
if(KAN_SANITIZE)
  list(APPEND kan_flags -fsanitize=${KAN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # GCC's instrumentation makes it doubt the standard library's own code.
  list(APPEND kan_flags $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  target_link_options(kan_options INTERFACE -fsanitize=${KAN_SANITIZE})
endif()
target_compile_options(kan_options INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${kan_flags}>")

# The libtorch.so of PyTorch's wheels exports its own std::filesystem::remove_all, which crashes.
# Naming the standard library first makes its symbols win.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  target_link_options(kan_options INTERFACE "LINKER:--push-state,--no-as-needed,-lstdc++,--pop-state")
endif()

set(kan_cuda_flags --expt-relaxed-constexpr
  -Xcompiler=-Wall,-Wextra,-Wshadow,-Wno-missing-field-initializers)
if(KAN_WERROR)
  list(APPEND kan_cuda_flags --Werror=all-warnings -Xcompiler=-Werror)
endif()
target_compile_options(kan_options INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:${kan_cuda_flags}>")

# kan_library(NAME [IN FOLDER] SOURCES ... USES ... HIDES ...) makes kan_NAME from src/NAME or FOLDER.
# Its headers may show what it USES, but not what it HIDES.
function(kan_library name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "IN" "SOURCES;USES;HIDES")
  if(NOT given_IN)
    set(given_IN ${name})
  endif()
  list(TRANSFORM given_SOURCES PREPEND "${given_IN}/")
  add_library(kan_${name} STATIC ${given_SOURCES})
  target_link_libraries(kan_${name} PUBLIC kan_options ${given_USES} PRIVATE ${given_HIDES})
endfunction()

# kan_either(TARGET OPTION STEM LIBRARY...) adds STEM.cpp and its libraries, or else STEM_absent.cpp.
function(kan_either target option stem)
  if(${option})
    target_sources(${target} PRIVATE ${stem}.cpp)
    target_link_libraries(${target} PRIVATE ${ARGN})
  else()
    target_sources(${target} PRIVATE ${stem}_absent.cpp)
  endif()
endfunction()
