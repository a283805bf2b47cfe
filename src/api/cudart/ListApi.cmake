# Run with -P: lists the functions and error codes that the toolkit's headers under INCLUDE declare,
# as calls of the macros FUNCTION(symbol, name) and ERROR(name).
file(READ "${INCLUDE}/cuda_runtime_api.h" header)
string(REGEX MATCHALL "cudaError_t[ \t]+CUDARTAPI[ \t]+cuda[A-Za-z0-9_]+" functions "${header}")
list(TRANSFORM functions REPLACE ".*[ \t](.+)" "FUNCTION(\\1, \\1)\n")
string(REGEX MATCHALL "__CUDART_API_PT(DS|SZ)\\(cuda[A-Za-z0-9_]+" variants "${header}")
list(TRANSFORM variants REPLACE ".*PTDS\\((.+)" "FUNCTION(\\1_ptds, \\1)\n")
list(TRANSFORM variants REPLACE ".*PTSZ\\((.+)" "FUNCTION(\\1_ptsz, \\1)\n")
list(APPEND functions ${variants})
list(REMOVE_DUPLICATES functions)
file(WRITE functions.inc ${functions})

file(READ "${INCLUDE}/driver_types.h" header)
string(REGEX MATCHALL "\n[ \t]*cuda(Success|Error[A-Za-z0-9]+)[ \t]*=" errors "${header}")
list(TRANSFORM errors REPLACE "[^c]*(cuda[A-Za-z0-9]+).*" "ERROR(\\1)\n")
file(WRITE errors.inc ${errors})
