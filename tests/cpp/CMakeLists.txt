# The core's own tests, and the probe whose output the Python tests judge.
foreach(program IN ITEMS interface_test internals_test threads_test probe)
  add_executable(${program} ${program}.cpp)
endforeach()

# interface_test sees what a user sees: the public headers without Eigen, and the exported symbols.
target_link_libraries(interface_test PRIVATE bsur::core)
target_link_libraries(threads_test PRIVATE bsur::core)
target_link_libraries(internals_test PRIVATE bsur_objects_${slowest})
target_link_libraries(probe PRIVATE bsur_objects_${slowest})

add_test(NAME interface COMMAND interface_test)
add_test(NAME internals COMMAND internals_test)
add_test(NAME threads COMMAND threads_test)
