# Sets `levels`, slowest first, with the flags_<level> and folder_<level> of each.
#
# All levels have one file name, so a process links only one of them. The slowest lies in the
# library folder itself, and the others where glibc looks first if the processor can run them.

set(flags_avx2 -march=x86-64-v3)
set(folder_avx2 /glibc-hwcaps/x86-64-v3)
set(flags_avx512 -march=x86-64-v4 -mprefer-vector-width=512)
set(folder_avx512 /glibc-hwcaps/x86-64-v4)

# Asking the compiler covers cross and universal builds too. MSVC has no such flags, and MinGW
# misaligns vectors on the stack.
set(possible_levels baseline)
if(NOT WIN32 AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  include(CheckCXXCompilerFlag)
  check_cxx_compiler_flag(-march=x86-64-v4 BSUR_HAS_X86_LEVELS)
  if(BSUR_HAS_X86_LEVELS)
    list(APPEND possible_levels avx2 avx512)
  endif()
endif()
set(BSUR_LEVELS "${possible_levels}" CACHE STRING "Vector levels to build")

set(levels "")
set(unknown "${BSUR_LEVELS}")
foreach(level IN LISTS possible_levels)
  if(level IN_LIST BSUR_LEVELS)
    list(APPEND levels ${level})
    list(REMOVE_ITEM unknown ${level})
  endif()
endforeach()
if(unknown OR NOT levels)
  message(FATAL_ERROR "BSUR_LEVELS is '${BSUR_LEVELS}', but this compiler offers '${possible_levels}'")
endif()

list(GET levels 0 slowest)
set(folder_${slowest} "")
