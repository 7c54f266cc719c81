# It takes the driver's name, so that LibTorch's dlopen finds it once it is preloaded.
add_library(stand_in SHARED blas.cpp cudnn.cpp gpu.cpp kernels.cpp nccl.cpp runtime.cpp)
set_target_properties(stand_in PROPERTIES CXX_VISIBILITY_PRESET default NO_SONAME ON
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
target_link_options(stand_in PRIVATE LINKER:-soname,libcuda.so.1)
target_include_directories(stand_in SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} "${nccl_INCLUDE_DIR}")
target_link_libraries(stand_in PRIVATE kan_options)
target_include_directories(stand_in PRIVATE ..)

add_executable(misuse misuse.cpp)
target_link_libraries(misuse PRIVATE kan_options CUDA::cublas CUDA::cudart)
target_compile_options(misuse PRIVATE -O0)
