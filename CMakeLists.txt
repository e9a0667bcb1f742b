cmake_minimum_required(VERSION 4.4)
project(ingot VERSION 0.3.0 LANGUAGES C CXX)

option(INGOT_TESTS "Build the tests" ON)

include(cmake/toolchain.cmake)
include(cmake/targets.cmake)
include(cmake/micromamba.cmake)

add_subdirectory(base)
add_subdirectory(terminal)
add_subdirectory(engine)
add_subdirectory(gpu-runtime)
add_subdirectory(modules)
add_subdirectory(playbooks)
add_subdirectory(providers)
add_subdirectory(cli)

if(INGOT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
