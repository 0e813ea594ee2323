cmake_minimum_required(VERSION 3.20)
project(bsur LANGUAGES CXX)

option(BSUR_PYTHON "Build the Python extension" OFF)
option(BSUR_TESTS "Build the C++ tests" OFF)

# Other compilers and processors get the baseline alone.
set(all_levels baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$" AND NOT MSVC)
  list(APPEND all_levels avx2 avx512)
endif()
set(BSUR_LEVELS "${all_levels}" CACHE STRING "Vector levels to build; the first is bsur::core")
set(flags_avx2 -march=x86-64-v3)
set(flags_avx512 -march=x86-64-v4 -mprefer-vector-width=512)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

find_package(Eigen3 REQUIRED NO_MODULE)
find_package(Threads REQUIRED)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src_cpp/core/*.cpp)

foreach(level IN LISTS BSUR_LEVELS)
  # What code needs in order to include the core's private headers.
  add_library(bsur_private_${level} INTERFACE)
  target_include_directories(bsur_private_${level} INTERFACE src_cpp/core)
  target_link_libraries(bsur_private_${level} INTERFACE Eigen3::Eigen Threads::Threads)
  target_compile_definitions(bsur_private_${level} INTERFACE EIGEN_MPL2_ONLY EIGEN_DONT_PARALLELIZE)
  target_compile_options(bsur_private_${level} INTERFACE
    ${flags_${level}}
    $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-fno-math-errno -fno-trapping-math -fopenmp-simd -Wall -Wextra>
    # GCC 12 warns about its own AVX-512 intrinsics.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized>)

  add_library(bsur_core_${level} STATIC ${core_sources})
  target_compile_features(bsur_core_${level} PUBLIC cxx_std_20)
  target_include_directories(bsur_core_${level} PUBLIC src_cpp/include)
  target_link_libraries(bsur_core_${level} PRIVATE bsur_private_${level})
  set_target_properties(bsur_core_${level} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
  add_library(bsur::core_${level} ALIAS bsur_core_${level})
endforeach()
list(GET BSUR_LEVELS 0 first_level)
add_library(bsur::core ALIAS bsur_core_${first_level})

if(BSUR_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  # The bindings hold no vector code: they are compiled once and linked to each level.
  add_library(bsur_bindings OBJECT src_cpp/bindings/module.cpp)
  target_compile_features(bsur_bindings PRIVATE cxx_std_20)
  target_include_directories(bsur_bindings PRIVATE src_cpp/include)
  target_link_libraries(bsur_bindings PRIVATE pybind11::module pybind11::opt_size)
  foreach(level IN LISTS BSUR_LEVELS)
    Python_add_library(bsur_module_${level} MODULE WITH_SOABI $<TARGET_OBJECTS:bsur_bindings>)
    target_link_libraries(bsur_module_${level} PRIVATE bsur_core_${level})
    set_target_properties(bsur_module_${level} PROPERTIES
      OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${level})
    install(TARGETS bsur_module_${level} LIBRARY DESTINATION bsur/_levels/${level})
  endforeach()
endif()

if(BSUR_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
