# cmake --install and CPack. The binaries find their libraries where the build did, until
# launch/vendor.py copies them in. The small package is the component "answering".
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME answering)
set(kan_data "${CMAKE_INSTALL_DATADIR}/kan_dist")
set(kan_package "${CMAKE_INSTALL_LIBDIR}/cmake/kan")

set_target_properties(kan kan_dist PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS kan_dist)
if(KAN_NEURAL)
  set_target_properties(kan_trainer PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS kan_trainer DESTINATION "${CMAKE_INSTALL_BINDIR}/../${KAN_TRAINER_DIR}"
    COMPONENT training)
endif()
if(TARGET check_kernels)
  set_target_properties(check_kernels PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS check_kernels DESTINATION "${CMAKE_INSTALL_BINDIR}/../${KAN_TRAINER_DIR}"
    COMPONENT training)
endif()
install(TARGETS kan EXPORT kan INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(FILES include/kan/model.hpp DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/kan")
install(EXPORT kan NAMESPACE kan:: FILE kan-targets.cmake DESTINATION "${kan_package}")

# A program built by an older compiler must link the standard library that libkan needs.
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libstdc++.so.6
  OUTPUT_VARIABLE kan_standard_library OUTPUT_STRIP_TRAILING_WHITESPACE)
file(REAL_PATH "${kan_standard_library}" kan_standard_library)
configure_file(cmake/kan-config.cmake.in kan-config.cmake @ONLY)
write_basic_package_version_file(kan-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/kan-config.cmake" "${PROJECT_BINARY_DIR}/kan-config-version.cmake"
  DESTINATION "${kan_package}")

if(KAN_NEURAL)
  cmake_path(GET MPIEXEC_EXECUTABLE PARENT_PATH kan_mpi_bin)
else()
  # Any harmless folder: an empty entry in PATH would mean the current one.
  set(kan_mpi_bin "${CMAKE_INSTALL_FULL_BINDIR}")
endif()
file(RELATIVE_PATH kan_bin_from_data
  "${CMAKE_INSTALL_FULL_DATADIR}/kan_dist" "${CMAKE_INSTALL_FULL_BINDIR}")
configure_file(cmake/installed.sh.in installed.sh @ONLY)
install(DIRECTORY configs examples DESTINATION "${kan_data}")
install(DIRECTORY starter DESTINATION share/kan_dist USE_SOURCE_PERMISSIONS)
foreach(file aspects.h5 multilingual.h5 plain.h5 reviews.safetensors starter.h5)
  configure_file(starter/${file} share/kan_dist/starter/${file} COPYONLY)
endforeach()
install(DIRECTORY cluster DESTINATION "${kan_data}" COMPONENT training USE_SOURCE_PERMISSIONS
  REGEX "/(bundle\\.|gpu-check|__pycache__)" EXCLUDE)
install(FILES launch/common.sh launch/cld2.sh launch/gpus.sh launch/mpi.sh launch/amazon24.sha256 "${PROJECT_BINARY_DIR}/installed.sh"
  DESTINATION "${kan_data}/launch" COMPONENT training)
install(PROGRAMS launch/fetch-data.sh DESTINATION "${kan_data}/launch" COMPONENT training)
install(FILES CHANGELOG.md README.md LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(DIRECTORY docs DESTINATION "${CMAKE_INSTALL_DOCDIR}")

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Lifelong sentiment analysis with KAN")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
include(CPack)
