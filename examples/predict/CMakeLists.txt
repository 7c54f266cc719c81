# cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE_KAN_DIST_IS_INSTALLED && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(predict_example LANGUAGES CXX)

find_package(kan REQUIRED)
add_executable(predict_example main.cpp)
target_link_libraries(predict_example PRIVATE kan::kan)
