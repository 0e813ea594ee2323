# The Python extension, and what bsur/_native.py needs to choose a level before it is imported.

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

# The bindings hold no vector code, so one module serves every level.
Python_add_library(bsur_module MODULE WITH_SOABI src_cpp/bindings/module.cpp)
target_link_libraries(bsur_module PRIVATE bsur::core pybind11::module pybind11::opt_size)
set_target_properties(bsur_module PROPERTIES
  OUTPUT_NAME _core INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/lib")

add_library(bsur_processor MODULE src_cpp/levels/processor.cpp)
target_link_libraries(bsur_processor PRIVATE bsur_headers)
target_compile_definitions(bsur_processor PRIVATE BSUR_BUILDING)

set(libraries "")
foreach(level IN LISTS levels)
  list(APPEND libraries "\"${level}\": \"lib${folder_${level}}/$<TARGET_FILE_NAME:bsur_core_${level}>\"")
endforeach()
list(JOIN libraries ", " libraries)
file(GENERATE OUTPUT $<CONFIG>/files.json CONTENT "{
  \"processor\": \"$<TARGET_FILE_NAME:bsur_processor>\",
  \"link\": \"lib/$<TARGET_LINKER_FILE_NAME:bsur_core_${slowest}>\",
  \"levels\": {${libraries}}
}
")

install(TARGETS bsur_module bsur_processor LIBRARY DESTINATION bsur/_built)
install(FILES ${PROJECT_BINARY_DIR}/$<CONFIG>/files.json DESTINATION bsur/_built)

set(BSUR_PYBIND11_LICENSE "" CACHE FILEPATH "pybind11's licence, which must go with its binary code")
if(BSUR_PYBIND11_LICENSE)
  install(FILES "${BSUR_PYBIND11_LICENSE}" DESTINATION bsur/_built RENAME LICENSE.pybind11)
endif()
