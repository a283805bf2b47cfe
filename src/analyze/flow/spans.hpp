// From Clang's source ranges and types to ours.
#pragma once

#include <clang/AST/ASTContext.h>

#include "analyze/model/source.hpp"

namespace drylaunch::analyze {

// Takes a range of tokens. Unknown if the range is invalid.
[[nodiscard]] Span spanOf(const clang::ASTContext& context, clang::SourceRange range);
[[nodiscard]] Type typeOf(const clang::ASTContext& context, clang::QualType type);
[[nodiscard]] bool isUsers(const clang::ASTContext& context, clang::SourceLocation location);

}  // namespace drylaunch::analyze
