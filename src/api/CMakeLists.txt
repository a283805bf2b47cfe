add_subdirectory(cudart)
