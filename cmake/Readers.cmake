# The programs that read rarer files. They share nothing with the rest, so their libraries may come
# from a prefix of their own, KAN_READERS_PREFIX.
set(KAN_READERS_PREFIX "" CACHE PATH "Where Arrow, libarchive, libzip and Expat are, if apart")
set(kan_readers_dir "${KAN_TRAINER_DIR}/readers")
add_custom_target(readers)
add_dependencies(kan_dist readers)

# kan_reader(NAME OPTION LOSS COMPONENT HEADER LIBRARY...)
function(kan_reader name option loss component header)
  find_path(${name}_INCLUDE_DIR ${header} HINTS "${KAN_READERS_PREFIX}/include" NO_CMAKE_PATH)
  find_path(${name}_INCLUDE_DIR ${header})
  kan_optional(${option} "${loss}" ${name}_INCLUDE_DIR)
  foreach(library ${ARGN})
    find_library(${name}_${library} ${library} HINTS "${${name}_INCLUDE_DIR}/../lib" NO_CMAKE_PATH)
    kan_optional(${option} "${loss}" ${name}_${library})
    list(APPEND libraries "${${name}_${library}}")
  endforeach()
  if(NOT ${option})
    return()
  endif()
  add_executable(${name} src/apps/readers/${name}.cpp)
  target_include_directories(${name} PRIVATE src)
  target_include_directories(${name} SYSTEM PRIVATE "${${name}_INCLUDE_DIR}")
  # Not kan_options: a sanitizer needs more address space than their cap allows.
  target_compile_options(${name} PRIVATE ${kan_warnings})
  # The compiler's own folder of libraries must not come first.
  list(GET libraries 0 first)
  cmake_path(GET first PARENT_PATH folder)
  target_link_options(${name} PRIVATE "LINKER:-rpath,${folder},--allow-shlib-undefined")
  target_link_libraries(${name} PRIVATE ${libraries})
  set_target_properties(${name} PROPERTIES SKIP_BUILD_RPATH ON
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${kan_readers_dir}")
  add_dependencies(readers ${name})
  install(TARGETS ${name} DESTINATION "${kan_readers_dir}" COMPONENT ${component})
endfunction()

kan_reader(unpack KAN_ARCHIVE "bzip2, xz and zstd are not read" answering archive.h archive)
kan_reader(read_workbook KAN_XLSX "workbooks are not read" answering expat.h expat zip)
kan_reader(read_parquet KAN_PARQUET "Parquet is not read" training parquet/arrow/reader.h parquet arrow)
