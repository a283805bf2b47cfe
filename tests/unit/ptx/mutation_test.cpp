// Damaged input must give a ParseError or a module whose indices can all be followed.
#include <gtest/gtest.h>

#include <random>

#include "ptx/fatbin.hpp"
#include "ptx/module.hpp"
#include "samples.hpp"

namespace drylaunch::ptx {
namespace {

std::string mutate(std::string text, std::mt19937& random) {
  constexpr std::string_view kStructure = "{}[](),;:.%@!|<>\"/*-+=\n\\";
  for (auto edits = 1 + (random() % 3); edits > 0; --edits) {
    const std::size_t place = random() % text.size();
    switch (random() % 6) {
      case 0: text[place] = static_cast<char>(random()); break;
      case 1: text[place] = kStructure[random() % kStructure.size()]; break;
      case 2: text.erase(place, random() % 40); break;
      case 3: text.insert(place, text.substr(random() % text.size(), random() % 60)); break;
      default:
        // Changing a digit keeps the syntax, and so reaches the readers of debug data.
        if (const auto digit = text.find_first_of("0123456789", place);
            digit != std::string::npos) {
          text[digit] = static_cast<char>('0' + (random() % 10));
        }
    }
  }
  return text;
}

void checkOperand(const Body& body, const Operand& operand) {
  switch (operand.kind) {
    case Operand::Kind::Register: ASSERT_LT(operand.index, body.registers.size()); break;
    case Operand::Kind::Variable: ASSERT_LT(operand.index, body.variables.size()); break;
    case Operand::Kind::Label:
      ASSERT_LE(body.labels.at(operand.index), body.instructions.size());
      break;
    case Operand::Kind::Address: ASSERT_FALSE(operand.elements.empty()); break;
    default: break;
  }
  for (const Operand& element : operand.elements) {
    checkOperand(body, element);
  }
}

void checkBody(const Body& body) {
  for (const Instruction& instruction : body.instructions) {
    ASSERT_LT(instruction.position, body.positions.size());
    for (const Operand& operand : instruction.operands) {
      checkOperand(body, operand);
    }
  }
  for (std::size_t i = 1; i < body.positions.size(); ++i) {
    ASSERT_LT(body.positions[i].inlinedAt, i);
  }
  for (const StackVariable& variable : body.stackVariables) {
    ASSERT_LE(variable.offset + variable.source->size, body.variables.at(variable.variable).size);
  }
}

bool isAccepted(const std::string& text) {
  try {
    const auto module = Module::parse(text);
    for (const Variable& variable : module->variables()) {
      EXPECT_LE(variable.initialBytes.size(), variable.size);
      (void)module->sourceVariable(variable.name);
    }
    for (const Function& function : module->functions()) {
      (void)module->sourceParameters(function);
      if (function.hasBody) {
        checkBody(module->body(function));
      }
    }
    return true;
  } catch (const ParseError&) {
    return false;
  }
}

constexpr int kRounds = 1500;

TEST(Mutation, OfText) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): repeatable on purpose
  for (const std::string& text : {compiledSample("debug.ptx"), compiledSample("optimized.ptx"),
                                  readFile(TEST_DATA "/ptx/clang.ptx")}) {
    int accepted = 0;
    for (int round = 0; round < kRounds; ++round) {
      accepted += isAccepted(mutate(text, random)) ? 1 : 0;
    }
    EXPECT_GT(accepted, 0);
    EXPECT_LT(accepted, kRounds);
  }
}

TEST(Mutation, OfFatbins) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): repeatable on purpose
  for (const char* name : {"plain.fatbin", "lz4.fatbin", "zstd.fatbin"}) {
    const std::string original = compiledSample(name);
    int refused = 0;
    for (int round = 0; round < kRounds; ++round) {
      const std::string fatbin = mutate(original, random);
      try {
        isAccepted(extractPtx(std::as_bytes(std::span(fatbin))).value_or(""));
      } catch (const ParseError&) {
        ++refused;
      }
    }
    EXPECT_GT(refused, 0);
  }
}

}  // namespace
}  // namespace drylaunch::ptx
