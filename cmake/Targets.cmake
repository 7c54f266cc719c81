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

# kan_library(FOLDER [OPTIMISE LEVEL] SOURCES ... USES ... HIDES ...) makes a target of a folder of src:
# kan_gru of gru, and kan_gru_torch of gru/torch. Its headers may show what it USES, but not what it
# HIDES. Compiling takes much of the wait for a first answer, so only folders of hot loops get
# level 3, and those that merely arrange what others compute get level 1.
function(kan_library folder)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "OPTIMISE" "SOURCES;USES;HIDES")
  string(REGEX REPLACE "^apps/" "" name ${folder})
  string(REPLACE / _ name kan_${name})
  list(TRANSFORM given_SOURCES PREPEND "${folder}/")
  add_library(${name} STATIC ${given_SOURCES})
  target_link_libraries(${name} PUBLIC kan_options ${given_USES} PRIVATE ${given_HIDES})
  if(NOT given_OPTIMISE)
    set(given_OPTIMISE 2)
  endif()
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O${given_OPTIMISE}>)

  # Linked by itself, a target shows any call to a folder that it does not declare. The
  # programs themselves show that for apps.
  if(KAN_TESTS AND NOT KAN_SANITIZE AND NOT folder MATCHES "^apps/")
    add_library(${name}_alone MODULE EXCLUDE_FROM_ALL "${PROJECT_BINARY_DIR}/empty.cpp")
    target_link_libraries(${name}_alone PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${name}>")
    target_link_options(${name}_alone PRIVATE LINKER:--no-undefined)
    add_dependencies(layers ${name}_alone)
  endif()
endfunction()
add_custom_target(layers)
file(CONFIGURE OUTPUT empty.cpp CONTENT "")

# kan_either(TARGET OPTION STEM LIBRARY...) adds STEM.cpp and its libraries, or else STEM_absent.cpp.
function(kan_either target option stem)
  if(${option})
    target_sources(${target} PRIVATE ${stem}.cpp)
    target_link_libraries(${target} PRIVATE ${ARGN})
  else()
    target_sources(${target} PRIVATE ${stem}_absent.cpp)
  endif()
endfunction()
