set(lists "${CMAKE_CURRENT_BINARY_DIR}/functions.inc" "${CMAKE_CURRENT_BINARY_DIR}/errors.inc")
add_custom_command(
  OUTPUT ${lists}
  COMMAND "${CMAKE_COMMAND}" "-DINCLUDE=${DRYLAUNCH_CUDA_INCLUDE}" -P
          "${CMAKE_CURRENT_SOURCE_DIR}/ListApi.cmake"
  DEPENDS ListApi.cmake "${DRYLAUNCH_CUDA_INCLUDE}/cuda_runtime_api.h"
  VERBATIM)

add_library(cudart_settings INTERFACE)
target_include_directories(cudart_settings INTERFACE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(cudart_settings INTERFACE cuda_headers fmt::fmt)

# The functions under ordered/ exist twice: this macro makes NVIDIA's header add _ptds or _ptsz to
# their names, and changes what stream 0 means.
file(GLOB ordered CONFIGURE_DEPENDS ordered/*.cpp)
add_library(cudart_per_thread OBJECT ${ordered})
target_compile_definitions(cudart_per_thread PRIVATE CUDA_API_PER_THREAD_DEFAULT_STREAM)
target_link_libraries(cudart_per_thread PRIVATE cudart_settings)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
add_library(cudart SHARED ${sources} ${ordered} ${lists})
target_include_directories(cudart PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(cudart PRIVATE cudart_per_thread cudart_settings runtime_library)
target_link_options(cudart PRIVATE "LINKER:--version-script=${exports}" LINKER:--no-undefined)
set_target_properties(cudart PROPERTIES SOVERSION 13 LINK_DEPENDS "${exports}"
                      BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
