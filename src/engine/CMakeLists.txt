drylaunch_component(engine LINK drylaunch_checks drylaunch_semantics drylaunch_ptx drylaunch_memory
                                drylaunch_findings fmt::fmt Threads::Threads)
# The interpreter's loops over lanes rely on the vectoriser. Registers are read as several types.
file(GLOB interpreter_sources CONFIGURE_DEPENDS exec/*.cpp)
set_source_files_properties(${interpreter_sources} PROPERTIES
                            COMPILE_OPTIONS "-ftree-vectorize;-fno-strict-aliasing")
