drylaunch_component(host LINK drylaunch_memory PkgConfig::dw)
if(TARGET host_tests)
  # They read their own variables' names and types.
  target_compile_options(host_tests PRIVATE -g2)
endif()
