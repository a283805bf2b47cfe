// A parsed file: Clang's tree and complaints, with an index of the user's part of it.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Lex/Preprocessor.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyze/frontend/reading.hpp"

namespace drylaunch::analyze {

// One of Clang's diagnostics. Its arguments are sorted by kind, and keep their order.
struct Message {
  unsigned id = 0;
  bool isError = false;
  bool isSyntax = false;
  clang::SourceLocation location;
  std::string text;
  std::vector<std::string> names;
  std::vector<clang::QualType> types;
  std::vector<const clang::NamedDecl*> declarations;
  std::vector<std::int64_t> numbers;
  std::vector<clang::CharSourceRange> ranges;
  std::vector<clang::FixItHint> hints;
  std::vector<Message> notes;

  template <typename... Ids>
  [[nodiscard]] bool is(Ids... ids) const {
    return ((id == static_cast<unsigned>(ids)) || ...);
  }
};

struct MissingHeader {
  std::string name;
  clang::SourceLocation location;
};

// A call or a launch as written, whether or not Clang accepted it.
struct CallSite {
  const clang::Expr* expression = nullptr;
  const clang::Expr* callee = nullptr;
  std::string name;
  std::vector<const clang::FunctionDecl*> candidates;
  std::vector<const clang::Expr*> arguments;
  const clang::FunctionDecl* caller = nullptr;
  bool isLaunch = false;
};

enum class Side : std::uint8_t { Host, Device, Kernel, Both };

struct Unit {
  const Source& source;
  clang::ASTContext& context;
  clang::Preprocessor& preprocessor;
  const clang::SourceManager& sources;
  std::vector<Message> messages = {};
  std::vector<MissingHeader> missingHeaders = {};
  std::vector<std::string> files = {};

  // Templates appear as written, not as instantiated.
  std::vector<const clang::FunctionDecl*> functions = {};
  std::vector<const clang::VarDecl*> variables = {};
  std::vector<CallSite> calls = {};
  std::vector<const clang::StringLiteral*> literals = {};
  mutable std::map<clang::FileID, std::vector<clang::Token>> lexed = {};

  [[nodiscard]] bool isCuda() const { return source.language == Language::Cuda; }
  [[nodiscard]] bool isOpenCl() const { return source.language == Language::OpenCl; }
  [[nodiscard]] bool isUsers(clang::SourceLocation location) const;
  [[nodiscard]] bool isBefore(clang::SourceLocation left, clang::SourceLocation right) const;
  [[nodiscard]] bool holds(clang::SourceRange range, clang::SourceLocation location) const;
  [[nodiscard]] Location locate(clang::SourceLocation location) const;
  [[nodiscard]] std::string textOf(clang::SourceRange range) const;
  [[nodiscard]] std::string nameOf(clang::QualType type) const;
  // Those of the file that holds `location`, before preprocessing.
  [[nodiscard]] const std::vector<clang::Token>& tokensAround(clang::SourceLocation location) const;
  [[nodiscard]] std::string spellingOf(const clang::Token& token) const;

  // The innermost, or null.
  [[nodiscard]] const clang::FunctionDecl* functionAt(clang::SourceLocation location) const;
  [[nodiscard]] const CallSite* callAt(clang::SourceLocation location) const;
  // Also those that Clang took for other functions because their qualifiers differ.
  [[nodiscard]] std::vector<const clang::FunctionDecl*> declarationsOf(
      const clang::FunctionDecl& function) const;
  [[nodiscard]] std::vector<const CallSite*> callsOf(const clang::FunctionDecl& function) const;

  // Nothing where the place is inside a macro's body, or is not the user's.
  [[nodiscard]] std::optional<Edit> replacing(clang::CharSourceRange range, std::string text) const;
  [[nodiscard]] std::optional<Edit> replacing(clang::SourceRange tokens, std::string text) const;
  [[nodiscard]] std::optional<Edit> inserting(clang::SourceLocation before, std::string text) const;
};

// Fills `functions`, `variables`, `calls` and `literals`.
void indexUnit(Unit& unit);

// Parses, going on after errors, and calls `inspect` while the tree lives. Returns why Clang could
// not start, or nothing.
[[nodiscard]] std::optional<std::string> parse(const Source& source,
                                               const std::function<void(Unit&)>& inspect);

[[nodiscard]] Side sideOf(const clang::FunctionDecl& function);
// The template that it is an instance of, or else itself.
[[nodiscard]] const clang::FunctionDecl* asWritten(const clang::FunctionDecl& function);
// Visits a statement and all that it holds, parents first.
void forEachStatement(const clang::Stmt* root,
                      const std::function<void(const clang::Stmt&)>& visit);
// The variable that an expression names, through parentheses and implicit casts, or null.
[[nodiscard]] const clang::VarDecl* variableNamedBy(const clang::Expr* expression);
// All of the edits, or none if one cannot be made.
[[nodiscard]] std::vector<Edit> allOrNone(const std::vector<std::optional<Edit>>& edits);
[[nodiscard]] Diagnosis errorAt(const Unit& unit, clang::SourceLocation location, std::string rule,
                                std::string message);

}  // namespace drylaunch::analyze
