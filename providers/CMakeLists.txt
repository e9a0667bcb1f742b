add_subdirectory(transport)
add_subdirectory(ssh_client)
add_subdirectory(containers)

find_package(CURL 7.84 REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(pugixml 1.12 REQUIRED)
ingot_library(ingot_providers RECURSE EXCLUDE "/providers/(transport|ssh_client|containers)/")
target_link_libraries(ingot_providers PUBLIC ingot_engine ingot_playbook ingot_verdicts ingot_transport
                      PRIVATE ingot_ssh_client ingot_containers ingot_modules ingot_bundled_playbooks CURL::libcurl
                              OpenSSL::SSL pugixml::pugixml)
ingot_embed(ingot_providers describe_python_script stack/describe_python.py)
ingot_embed(ingot_providers find_pythons_script stack/find_pythons.sh)
ingot_embed(ingot_providers serve_blobs_script state/serve_blobs.sh)
