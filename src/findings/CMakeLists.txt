drylaunch_component(findings LINK fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
drylaunch_embed(drylaunch_findings rule_pages "${PROJECT_SOURCE_DIR}/docs/rules" md)
