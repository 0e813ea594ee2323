# find_package(bsur) gives the target bsur::core, which needs no other package.
include("${CMAKE_CURRENT_LIST_DIR}/bsur-targets.cmake")
