# Installs the headers, the libraries and what find_package(bsur) reads. The result can be moved.

install(DIRECTORY src_cpp/include/ DESTINATION ${include_dir})

set_target_properties(bsur_headers PROPERTIES EXPORT_NAME headers)
set_target_properties(bsur_core_${slowest} PROPERTIES EXPORT_NAME core)
install(TARGETS bsur_headers bsur_core_${slowest} EXPORT bsur
  LIBRARY DESTINATION ${library_dir} ARCHIVE DESTINATION ${library_dir} RUNTIME DESTINATION ${dll_dir})
foreach(level IN LISTS levels)
  if(NOT level STREQUAL slowest)
    install(TARGETS bsur_core_${level} LIBRARY DESTINATION ${library_dir}${folder_${level}})
  endif()
endforeach()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(bsur-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT bsur NAMESPACE bsur:: FILE bsur-targets.cmake DESTINATION ${library_dir}/cmake/bsur)
install(FILES cmake/bsur-config.cmake ${PROJECT_BINARY_DIR}/bsur-config-version.cmake
  DESTINATION ${library_dir}/cmake/bsur)
