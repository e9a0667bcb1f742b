find_package(GTest REQUIRED)
find_package(OpenSSL REQUIRED)

add_library(ingot_test_support INTERFACE)
target_link_libraries(ingot_test_support INTERFACE ingot_base OpenSSL::Crypto)
target_include_directories(ingot_test_support INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})

add_subdirectory(base)
add_subdirectory(template)
add_subdirectory(ansible_jinja)
add_subdirectory(solver)
add_subdirectory(ssh_client)
add_subdirectory(containers)
add_subdirectory(downloads)
add_subdirectory(engine)
add_subdirectory(inventory)
add_subdirectory(playbook_runner)
add_subdirectory(conformance)
add_subdirectory(verdicts)
add_subdirectory(file_modules)
add_subdirectory(standins)

# Preloaded into `ingot` by the crash tests in e2e/.
add_library(crash_at MODULE e2e/crash_at.cc)
target_link_libraries(crash_at PRIVATE ${CMAKE_DL_LIBS})

# Run by the tests of the AWS client in e2e/.
add_executable(aws_api_driver e2e/aws_api_driver.cc)
set_target_properties(aws_api_driver PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_compile_options(aws_api_driver PRIVATE -O0)
target_link_libraries(aws_api_driver PRIVATE ingot_providers OpenSSL::Crypto)
