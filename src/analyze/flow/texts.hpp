// String literals, which may hold the source of a kernel.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>

#include <set>
#include <span>

#include "analyze/model/trace.hpp"

namespace drylaunch::analyze {

// Sets the object's `text`, and where each of its characters is written if that can be told.
void locateText(const clang::ASTContext& context, const clang::StringLiteral& literal,
                Object& object);

// The static variables that hold strings from their initialisers on, though they need not be
// `const`: the functions only read them, or hand them to OpenCL.
[[nodiscard]] std::set<const clang::VarDecl*> findFixedTexts(
    std::span<const clang::FunctionDecl* const> functions);

}  // namespace drylaunch::analyze
