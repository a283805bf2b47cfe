drylaunch_component(ptx LINK fmt::fmt PkgConfig::zstd PkgConfig::lz4)

# The tests read what the installed nvcc really writes.
if(TARGET ptx_tests)
  set(sample "${PROJECT_SOURCE_DIR}/tests/data/ptx/sample.cu")
  function(compile_sample output)
    add_custom_command(OUTPUT ${output} DEPENDS "${sample}" VERBATIM
                       COMMAND "${DRYLAUNCH_NVCC}" ${ARGN} "${sample}" -o ${output})
    target_sources(ptx_tests PRIVATE ${output})
  endfunction()
  compile_sample(debug.ptx -ptx -arch=compute_80 -G)
  compile_sample(optimized.ptx -ptx -arch=compute_80 -lineinfo)
  compile_sample(plain.fatbin -fatbin -arch=compute_80 --compress-mode=none)
  compile_sample(lz4.fatbin -fatbin -arch=compute_80 --compress-mode=speed)
  compile_sample(zstd.fatbin -fatbin -arch=sm_80 --compress-mode=size)
  target_compile_definitions(ptx_tests PRIVATE COMPILED_SAMPLES="${CMAKE_CURRENT_BINARY_DIR}")
endif()
