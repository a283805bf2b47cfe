// These tests read their own source and debug information.
#include "host/provenance.hpp"

#include <gmock/gmock.h>

#include <utility>

#include "host/watch.hpp"

namespace drylaunch::host {
namespace {

using testing::ElementsAre;

std::vector<CallSite> sites;

// Its frame stands for the runtime's, so it is left out.
[[gnu::noinline]] void deviceMalloc(void* /*pointer*/) {
  sites.push_back(CallSite::of(CallSite::capture().stack().subspan(2)));
}

std::vector<std::string> takeNames() {
  std::vector<std::string> names;
  for (const CallSite site : std::exchange(sites, {})) {
    const auto description = HostProvenance("deviceMalloc", site).describe();
    names.push_back(description.name + '/' + std::to_string(description.elementSize));
  }
  return names;
}

struct Matrix {
  double* cells = nullptr;
  short* rows[2] = {};
  void allocate() { deviceMalloc(&cells); }
};

void byAddress(void** out) { deviceMalloc(out); }
void byReference(float*& out) { byAddress(reinterpret_cast<void**>(&out)); }
void byOwner(Matrix* owner) { deviceMalloc(&owner->cells); }

template <typename Element>
Element* byResult() {
  void* result = nullptr;
  deviceMalloc(&result);
  return static_cast<Element*>(result);
}

#define ALLOCATE(pointer, count) deviceMalloc(&(pointer) + 0 * (count))

TEST(Provenance, NamesVariablesAndMembers) {
  float* plain = nullptr;
  Matrix matrix;
  deviceMalloc((void**)&plain);
  // clang-format off
  deviceMalloc(&matrix.cells); deviceMalloc(&matrix.rows[1]);
  // clang-format on
  EXPECT_THAT(takeNames(), ElementsAre("plain/4", "matrix.cells/8", "matrix.rows[1]/2"));
}

TEST(Provenance, SeesThroughMacrosAndLambdas) {
  int* hidden = nullptr;
  const int count = 3;
  ALLOCATE(hidden, count);
  [] {
    char* inner = nullptr;
    deviceMalloc(&inner);
  }();
  EXPECT_THAT(takeNames(), ElementsAre("hidden/4", "inner/1"));
}

TEST(Provenance, PrefersTheCallersNameToAWrappers) {
  float* referred = nullptr;
  Matrix first;
  Matrix second;
  byReference(referred);
  byOwner(&first);
  second.allocate();
  [[maybe_unused]] auto* returned = byResult<short>();
  EXPECT_THAT(takeNames(),
              ElementsAre("referred/4", "first.cells/8", "second.cells/8", "returned/2"));
}

TEST(CallSite, IsTheUsersLine) {
  const CallSite site = CallSite::capture();
  EXPECT_EQ(site.location().line, __LINE__ - 1);
  EXPECT_EQ(site.location().file, __FILE__);
  EXPECT_EQ(CallSite::of(site.stack()), site);
  EXPECT_FALSE(CallSite().location().known());
}

ProgramCounter here() { return reinterpret_cast<ProgramCounter>(__builtin_return_address(0)) - 1; }

TEST(LooksAtomic, FollowsTheTypesOnTheLine) {
  struct Mailbox {
    volatile int ready = 0;
    int value = 0;
  } mailbox;
  Mailbox* shared = &mailbox;
  const ProgramCounter polling = here() + shared->ready;
  const ProgramCounter plain = here() + shared->value;
  EXPECT_TRUE(looksAtomic(polling));
  EXPECT_FALSE(looksAtomic(plain));
}

}  // namespace
}  // namespace drylaunch::host
