// What is known about CUDA's headers and names, whichever compiler stumbles over them.
#pragma once

#include <string>
#include <string_view>

#include "findings/finding.hpp"

namespace drylaunch {

// `names` are separated by spaces; one that ends in '*' stands for all that start so.
[[nodiscard]] bool isAmong(std::string_view name, std::string_view names);

// Whether only a CUDA compiler knows the name.
[[nodiscard]] bool isCudaWord(std::string_view name);

// Each of these is empty for a name that it does not know.
[[nodiscard]] std::string adviceOnRemoved(std::string_view name);
[[nodiscard]] std::string attributeReplacing(std::string_view property);  // of cudaDeviceProp
[[nodiscard]] std::string headerDeclaring(std::string_view name);
[[nodiscard]] std::string_view usageOf(const std::string& function);

// These fill in all but the location, which must be set.
void explainMissingHeader(const std::string& header, Finding& finding);
void explainRemoved(const std::string& name, const std::string& advice, Finding& finding);

}  // namespace drylaunch
