# Defines bsur_core_<level>, and bsur::core to link against.

find_package(Eigen3 REQUIRED NO_MODULE)
find_package(Threads REQUIRED)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src_cpp/core/*.cpp)

add_library(bsur_headers INTERFACE)
target_compile_features(bsur_headers INTERFACE cxx_std_20)
target_include_directories(bsur_headers INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src_cpp/include> $<INSTALL_INTERFACE:${include_dir}>)

foreach(level IN LISTS levels)
  # The C++ tests link these objects too, to reach what the library hides.
  add_library(bsur_objects_${level} OBJECT ${core_sources} src_cpp/levels/library.cpp)
  set_target_properties(bsur_objects_${level} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(bsur_objects_${level} PUBLIC src_cpp/core)
  target_link_libraries(bsur_objects_${level} PUBLIC bsur_headers Eigen3::Eigen Threads::Threads)
  target_compile_definitions(bsur_objects_${level} PUBLIC
    BSUR_BUILDING BSUR_LEVEL="${level}" EIGEN_MPL2_ONLY EIGEN_DONT_PARALLELIZE)
  target_compile_options(bsur_objects_${level} PUBLIC
    ${flags_${level}}
    # MSVC warns about other compilers' pragmas, and GCC 12 about its own AVX-512 intrinsics.
    "$<IF:$<BOOL:${MSVC}>,/wd4068,-fno-math-errno;-fno-trapping-math;-fopenmp-simd;-Wall;-Wextra>"
    "$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-uninitialized>")

  add_library(bsur_core_${level} SHARED $<TARGET_OBJECTS:bsur_objects_${level}>)
  target_link_libraries(bsur_core_${level} PUBLIC bsur_headers PRIVATE Threads::Threads)
  # The name holds the version: a program must not meet another release's structs, and a wheel
  # cannot hold the links that SOVERSION makes.
  set_target_properties(bsur_core_${level} PROPERTIES
    OUTPUT_NAME bsur-${PROJECT_VERSION}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib${folder_${level}})

  # Hidden visibility still exports the standard library's templates. Through them, vector code
  # could be shared with the caller or with another level.
  if(APPLE)
    target_link_options(bsur_core_${level} PRIVATE
      "LINKER:-exported_symbols_list,${CMAKE_CURRENT_LIST_DIR}/exports-macos.txt")
  elseif(UNIX)
    target_link_options(bsur_core_${level} PRIVATE
      "LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map,-Bsymbolic-functions")
  endif()

  if(NOT level STREQUAL slowest)
    add_dependencies(bsur_core_${slowest} bsur_core_${level})
  endif()
endforeach()

add_library(bsur::core ALIAS bsur_core_${slowest})
