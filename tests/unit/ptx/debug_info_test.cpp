#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "ptx/module.hpp"
#include "samples.hpp"

namespace drylaunch::ptx {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsSupersetOf;

std::string declarationOf(const SourceVariable* variable) {
  return variable == nullptr ? "none" : variable->typeName + " " + variable->name;
}

std::vector<std::string> parametersOf(const Module& module, const char* function) {
  std::vector<std::string> declarations;
  for (const SourceVariable* parameter : module.sourceParameters(*module.findFunction(function))) {
    declarations.push_back(declarationOf(parameter));
  }
  return declarations;
}

std::vector<std::string> stackOf(const Body& body) {
  std::vector<std::string> declarations;
  for (const StackVariable& variable : body.stackVariables) {
    EXPECT_EQ(body.variables[variable.variable].space, Space::Local);
    declarations.push_back(declarationOf(variable.source));
  }
  return declarations;
}

// Innermost first.
std::vector<Position> chainOf(const Body& body, const Instruction& instruction) {
  std::vector<Position> chain;
  for (auto i = instruction.position; i != 0; i = body.positions[i].inlinedAt) {
    chain.push_back(body.positions[i]);
  }
  return chain;
}

std::vector<std::uint32_t> linesOf(const std::vector<Position>& chain) {
  std::vector<std::uint32_t> lines;
  for (const Position& position : chain) {
    lines.push_back(position.line);
  }
  return lines;
}

const SourceVariable* sharedArrayOf(const Module& module, const Body& body) {
  const auto found = std::ranges::find(body.variables, Space::Shared, &Variable::space);
  return found == body.variables.end() ? nullptr : module.sourceVariable(found->name);
}

TEST(DebugInfo, BothBuildsGiveTheInliningChain) {
  for (const char* name : {"debug.ptx", "optimized.ptx"}) {
    SCOPED_TRACE(name);
    const auto module = Module::parse(compiledSample(name));
    const Body& body = module->body(*module->findFunction("sample"));
    const auto store = std::ranges::find_if(
        body.instructions, [](const Instruction& each) { return each.has(Modifier::Volatile); });
    ASSERT_NE(store, body.instructions.end());
    const auto chain = chainOf(body, *store);
    ASSERT_THAT(linesOf(chain), ElementsAre(13, 17, 28));
    EXPECT_THAT(std::string(module->fileName(chain[0].file)), EndsWith("sample.cu"));
    EXPECT_THAT(std::string(chain[0].inlinedName), HasSubstr("5store"));
    EXPECT_THAT(std::string(chain[1].inlinedName), HasSubstr("storeNext"));
    EXPECT_EQ(chain[2].inlinedName, "");
  }
}

TEST(DebugInfo, DescribesVariablesInEverySpace) {
  const auto module = Module::parse(compiledSample("debug.ptx"));
  EXPECT_TRUE(module->isDebugBuild());
  EXPECT_EQ(declarationOf(module->sourceVariable("coefficients")), "float[3] coefficients");
  EXPECT_EQ(declarationOf(module->sourceVariable("extra")), "char[] extra");
  EXPECT_EQ(module->sourceVariable("extra")->size, 0U);
  EXPECT_THAT(module->sourceVariable("rows")->extents, ElementsAre(2, 4));
  EXPECT_EQ(module->sourceVariable("rows")->elementTypeName, "short");
  EXPECT_EQ(module->sourceVariable("counter")->line, 9U);

  const Body& body = module->body(*module->findFunction("sample"));
  const SourceVariable* tile = sharedArrayOf(*module, body);
  ASSERT_EQ(declarationOf(tile), "double[4][8] tile");
  EXPECT_EQ(std::tie(tile->size, tile->elementSize), std::tuple(256, 8));
  EXPECT_THAT(stackOf(body), IsSupersetOf({"int[5] history", "int[2] pair"}));
  std::set<std::string> held;
  for (const Register& each : body.registers) {
    held.insert(declarationOf(each.source));
  }
  EXPECT_THAT(held, Contains("int index"));
}

TEST(DebugInfo, DescribesParameters) {
  const auto module = Module::parse(compiledSample("debug.ptx"));
  ASSERT_THAT(parametersOf(*module, "sample"),
              ElementsAre("int * out", "const Cell * cells", "float (*)[8] grid", "int n"));
  const SourceVariable& cells = *module->sourceParameters(*module->findFunction("sample"))[1];
  EXPECT_TRUE(cells.isPointer);
  EXPECT_EQ(std::tie(cells.size, cells.elementSize), std::tuple(8, 16));
}

TEST(DebugInfo, ReadsClangsToo) {
  const auto module = Module::parse(readFile(TEST_DATA "/ptx/clang.ptx"));
  EXPECT_THAT(parametersOf(*module, "sample"),
              ElementsAre("int * out", "float * scratch", "int n"));
  std::set<std::vector<std::uint32_t>> chains;
  std::vector<std::string> stack;
  for (const Function& function : module->functions()) {
    const Body& body = module->body(function);
    std::ranges::copy(stackOf(body), std::back_inserter(stack));
    for (const Instruction& instruction : body.instructions) {
      chains.insert(linesOf(chainOf(body, instruction)));
    }
  }
  EXPECT_THAT(stack, Contains("int[5] history"));
  EXPECT_THAT(chains, Contains(ElementsAre(3, 10)));
}

TEST(DebugInfo, DamageCostsOnlyTheNames) {
  std::string text = compiledSample("debug.ptx");
  text.replace(text.find(".b8", text.rfind(".debug_info")), 3, "oops");
  const auto module = Module::parse(text);
  const Body& body = module->body(*module->findFunction("sample"));
  EXPECT_EQ(module->sourceVariable("counter"), nullptr);
  EXPECT_TRUE(body.stackVariables.empty());
  EXPECT_EQ(body.positions[body.instructions[0].position].line, 20U);
}

}  // namespace
}  // namespace drylaunch::ptx
