# The wheel's module, and what goes into the wheel. python/backend.py starts this build.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind 2 CONFIG REQUIRED PATH_SUFFIXES lib/python3.12/site-packages/nanobind/cmake)

nanobind_add_module(_native NB_SUPPRESS_WARNINGS NOMINSIZE src/apps/python/module.cpp)
target_link_libraries(_native PRIVATE kan_api)
# Debian keeps pyconfig.h in the system's headers, where a compiler with its own does not look.
list(GET Python_INCLUDE_DIRS 0 python_headers)
target_compile_options(nanobind-static PUBLIC "-idirafter${python_headers}/..")
if(NOT SKBUILD)
  set_target_properties(_native PROPERTIES EXCLUDE_FROM_ALL ON)
  return()
endif()

set_target_properties(_native PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS _native DESTINATION . COMPONENT wheel)
install(TARGETS kan_dist DESTINATION bin COMPONENT wheel)
install(DIRECTORY starter DESTINATION share/kan_dist COMPONENT wheel)
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND \"${KAN_TOOLS}/bin/python\" -B
  \"${PROJECT_SOURCE_DIR}/launch/vendor.py\" --private \"\${CMAKE_INSTALL_PREFIX}\")" COMPONENT wheel)
