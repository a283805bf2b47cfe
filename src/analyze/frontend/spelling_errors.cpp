// Syntax errors that Clang's tree does not survive, recognised from its tokens.
#include <clang/Basic/DiagnosticSema.h>
#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "analyze/frontend/errors.hpp"
#include "findings/known_names.hpp"

namespace drylaunch::analyze {
namespace {

using Tokens = std::span<const clang::Token>;

std::string wordOf(const clang::Token& token) {
  return token.is(clang::tok::raw_identifier) ? token.getRawIdentifier().str() : "";
}

bool isSignedVector(const std::string& word) {
  const std::size_t digits = std::min(word.find_first_of("0123456789"), word.size());
  return isAmong(word.substr(0, digits), "char short int long") &&
         isAmong(word.substr(digits), "1 2 3 4 8 16");
}

bool namesType(const Unit& unit, const std::string& word) {
  if (word.empty()) return false;
  if (isAmong(word,
              "void bool char short int long float double signed unsigned const struct "
              "__global global __local local __constant constant __private private")) {
    return true;
  }
  return std::ranges::any_of(
      unit.context.getTranslationUnitDecl()->lookup(unit.preprocessor.getIdentifierInfo(word)),
      [](const clang::NamedDecl* declaration) { return llvm::isa<clang::TypeDecl>(declaration); });
}

// `unsigned int4 v` reads as a variable `int4` with a stray name after it.
std::optional<Diagnosis> explainUnsignedVector(const Unit& unit, Tokens tokens, std::size_t at) {
  const auto isMistake = [&](std::size_t index) {
    return index + 2 < tokens.size() && wordOf(tokens[index]) == "unsigned" &&
           isSignedVector(wordOf(tokens[index + 1])) &&
           tokens[index + 2].isOneOf(clang::tok::raw_identifier, clang::tok::star,
                                     clang::tok::r_paren, clang::tok::amp);
  };
  // Clang's first complaint may be anywhere on the line.
  std::size_t first = at - std::min<std::size_t>(at, 2);
  while (first > 0 && !tokens[first].isAtStartOfLine()) --first;
  while (!isMistake(first)) {
    ++first;
    if (first == tokens.size() || (first > at && tokens[first].isAtStartOfLine()))
      return std::nullopt;
  }
  const std::string vector = wordOf(tokens[first + 1]);
  Diagnosis diagnosis = errorAt(unit, tokens[first].getLocation(), "build/unsigned-vector",
                                fmt::format("`unsigned {}` is not a type", vector));
  diagnosis.finding.key = "unsigned vector in " + diagnosis.finding.location.file;
  diagnosis.finding.help = {
      fmt::format("write `u{}`: `unsigned` goes only with scalar types", vector)};
  std::vector<std::optional<Edit>> edits;
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    if (!isMistake(index)) continue;
    edits.push_back(unit.replacing(
        clang::SourceRange(tokens[index].getLocation(), tokens[index + 1].getLocation()),
        "u" + wordOf(tokens[index + 1])));
  }
  diagnosis.fix = allOrNone(edits);
  return diagnosis;
}

// `kernel<<1, 32>>(...)`, on the line of the error.
std::optional<Diagnosis> explainShortBrackets(const Unit& unit, Tokens tokens, std::size_t at) {
  while (at > 0 && !tokens[at].isAtStartOfLine()) --at;
  std::optional<std::size_t> open;
  for (std::size_t index = at + 1; index + 1 < tokens.size() && !tokens[index].isAtStartOfLine();
       ++index) {
    if (tokens[index].is(clang::tok::lessless) &&
        std::ranges::any_of(unit.functions, [&](const auto* function) {
          return sideOf(*function) == Side::Kernel &&
                 function->getNameAsString() == wordOf(tokens[index - 1]);
        })) {
      open = index;
    }
    if (!open || tokens[index].isNot(clang::tok::greatergreater) ||
        tokens[index + 1].isNot(clang::tok::l_paren))
      continue;
    Diagnosis diagnosis =
        errorAt(unit, tokens[*open].getLocation(), "build/kernel-not-launched",
                fmt::format("the launch of `{}` has two angle brackets on each side",
                            wordOf(tokens[*open - 1])));
    diagnosis.finding.help = {"write three: `<<<blocks, threads>>>`"};
    diagnosis.fix = allOrNone({unit.inserting(tokens[*open].getLocation(), "<"),
                               unit.inserting(tokens[index].getLocation(), ">")});
    return diagnosis;
  }
  return std::nullopt;
}

// The parenthesis that is open at `at`, within the statement.
std::optional<std::size_t> openParenthesis(Tokens tokens, std::size_t at) {
  for (int depth = 0; at-- > 0;) {
    if (tokens[at].isOneOf(clang::tok::semi, clang::tok::l_brace, clang::tok::r_brace)) break;
    if (tokens[at].is(clang::tok::r_paren)) ++depth;
    if (tokens[at].is(clang::tok::l_paren) && depth-- == 0) return at;
  }
  return std::nullopt;
}

// What to delete from an argument that is written as a declaration: `const float *x`, `int v[]`.
std::vector<std::optional<Edit>> typeRemoval(const Unit& unit, Tokens argument) {
  std::size_t name = 0;
  while (name < argument.size() &&
         (namesType(unit, wordOf(argument[name])) ||
          (name > 0 && argument[name].isOneOf(clang::tok::star, clang::tok::amp)))) {
    ++name;
  }
  if (name == 0 || name == argument.size() || wordOf(argument[name]).empty()) return {};
  std::vector<std::optional<Edit>> edits{unit.replacing(
      clang::CharSourceRange::getCharRange(argument[0].getLocation(), argument[name].getLocation()),
      "")};
  const Tokens rest = argument.subspan(name + 1);
  if (rest.size() == 2 && rest[0].is(clang::tok::l_square)) {
    edits.push_back(
        unit.replacing(clang::SourceRange(rest[0].getLocation(), rest[1].getLocation()), ""));
  } else if (!rest.empty()) {
    edits.emplace_back();  // `int v[4]` may mean the array or an element
  }
  return edits;
}

std::optional<Diagnosis> explainTypesInCall(const Unit& unit, Tokens tokens, std::size_t at) {
  const std::optional<std::size_t> open = openParenthesis(tokens, at);
  if (!open || *open == 0) return std::nullopt;
  const clang::Token& before = tokens[*open - 1];
  const std::string callee = wordOf(before);
  const bool isCall = before.is(clang::tok::greatergreatergreater) ||
                      std::ranges::any_of(unit.functions, [&](const auto* function) {
                        return function->getNameAsString() == callee &&
                               function->getLocation() != before.getLocation();
                      });
  const clang::FunctionDecl* caller = unit.functionAt(before.getLocation());
  if (!isCall || caller == nullptr || caller->getLocation() == before.getLocation())
    return std::nullopt;

  std::vector<std::optional<Edit>> edits;
  std::size_t begin = *open + 1;
  int depth = 0;
  for (std::size_t index = begin; index < tokens.size() && depth >= 0; ++index) {
    if (tokens[index].is(clang::tok::semi)) return std::nullopt;
    if (tokens[index].is(clang::tok::l_paren)) ++depth;
    if (tokens[index].is(clang::tok::r_paren)) --depth;
    if (depth < 0 || (depth == 0 && tokens[index].is(clang::tok::comma))) {
      std::ranges::copy(typeRemoval(unit, tokens.subspan(begin, index - begin)),
                        std::back_inserter(edits));
      begin = index + 1;
    }
  }
  if (edits.empty()) return std::nullopt;
  Diagnosis diagnosis = errorAt(
      unit, tokens[at].getLocation(), "build/call-arguments",
      callee.empty() ? "the launch repeats the types of the kernel's parameters"
                     : fmt::format("the call of `{}` repeats the types of its parameters", callee));
  diagnosis.finding.help = {
      "delete the types: they belong in the declaration, and a call has only values"};
  diagnosis.fix = allOrNone(edits);
  return diagnosis;
}

}  // namespace

std::optional<Diagnosis> explainSpelling(const Unit& unit, const Message& message) {
  if (!message.isError) return std::nullopt;
  const clang::SourceLocation place = unit.sources.getSpellingLoc(message.location);
  if (!unit.isUsers(place)) return std::nullopt;
  const std::vector<clang::Token>& tokens = unit.tokensAround(place);
  const auto at = static_cast<std::size_t>(
      std::ranges::find_if(tokens,
                           [&](const auto& token) { return !(token.getLocation() < place); }) -
      tokens.begin());
  if (at == tokens.size()) return std::nullopt;
  if (auto vector = explainUnsignedVector(unit, tokens, at)) return vector;
  if (auto launch = explainShortBrackets(unit, tokens, at)) return launch;
  const bool isMisread = message.isSyntax || message.is(clang::diag::err_unexpected_typedef,
                                                        clang::diag::err_ref_non_value);
  return isMisread ? explainTypesInCall(unit, tokens, at) : std::nullopt;
}

}  // namespace drylaunch::analyze
