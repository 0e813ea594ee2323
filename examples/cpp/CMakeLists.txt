cmake_minimum_required(VERSION 3.20)
project(fit_files LANGUAGES CXX)

find_package(bsur REQUIRED)

add_executable(fit_files fit_files.cpp)
target_link_libraries(fit_files PRIVATE bsur::core)
