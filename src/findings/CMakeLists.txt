drylaunch_component(findings LINK fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)

set(rules "${PROJECT_SOURCE_DIR}/docs/rules")
set(script "${PROJECT_SOURCE_DIR}/cmake/EmbedRules.cmake")
set(table "${CMAKE_CURRENT_BINARY_DIR}/rule_pages.inc")
file(GLOB pages CONFIGURE_DEPENDS "${rules}/*/*.md")
add_custom_command(
  OUTPUT "${table}"
  COMMAND "${CMAKE_COMMAND}" "-DRULES=${rules}" "-DOUTPUT=${table}" -P "${script}"
  DEPENDS ${pages} "${script}"
  COMMENT "Embedding the rule pages"
  VERBATIM)
add_custom_target(rule_pages DEPENDS "${table}")
add_dependencies(drylaunch_findings rule_pages)
target_include_directories(drylaunch_findings PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
