# The core's own tests, and the probe whose output the Python tests judge.
foreach(program IN ITEMS interface_test internals_test probe)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE bsur_core_${first_level})
endforeach()

# interface_test sees what a user sees: the public headers, without Eigen.
target_link_libraries(internals_test PRIVATE bsur_private_${first_level})
target_link_libraries(probe PRIVATE bsur_private_${first_level})

add_test(NAME interface COMMAND interface_test)
add_test(NAME internals COMMAND internals_test)
