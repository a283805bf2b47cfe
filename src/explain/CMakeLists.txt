drylaunch_component(explain LINK drylaunch_report)
drylaunch_embed(drylaunch_explain log_patterns "${CMAKE_CURRENT_SOURCE_DIR}" txt)

if(TARGET explain_tests)
  find_path(DRYLAUNCH_OPENCL_INCLUDE CL/cl.h REQUIRED)
  target_compile_definitions(explain_tests PRIVATE "CUDA_INCLUDE=\"${DRYLAUNCH_CUDA_INCLUDE}\""
                                                   "OPENCL_INCLUDE=\"${DRYLAUNCH_OPENCL_INCLUDE}\"")
endif()
