#include "analyze/rules/rules.hpp"

#include "analyze/rules/catalogue.hpp"

namespace drylaunch::analyze {
namespace {

// Causes come before what follows from them: the first rule to explain something reports it.
void applyRulesTo(Review& review) {
  checkResultPointer(review);
  checkLostAllocation(review);
  checkNullPointer(review);
  checkBadFree(review);
  checkUseAfterFree(review);

  checkInvalidSymbol(review);
  checkAddressOfPointer(review);
  checkRowPointers(review);
  checkCopyDirection(review);
  checkFillValue(review);
  checkPitch(review);
  checkHostPointerInKernel(review);
  checkDevicePointerOnHost(review);

  checkSwappedSizes(review);
  checkGridTooSmall(review);
  checkLaunchLimits(review);
  checkSharedLimit(review);
  checkMissingSharedSize(review);

  const std::vector<Overrun> overruns = findOverruns(review);
  checkAllocationUnit(review, overruns);
  checkBoundInBytes(review, overruns);
  checkInclusiveBound(review, overruns);
  checkArrayIndex(review);
  checkShortCopy(review);
  checkOutOfBounds(review, overruns);

  checkUnsetVariable(review);
  if (review.capturesGraph()) return;
  checkUnwrittenMemory(review);
  checkMissingWait(review);
  checkEventNotReady(review);
}

}  // namespace

std::vector<Diagnosis> applyRules(std::span<const std::unique_ptr<Trace>> traces) {
  std::vector<Diagnosis> found;
  for (const auto& trace : traces) {
    Review review(*trace, traces, found);
    applyRulesTo(review);
  }
  return found;
}

}  // namespace drylaunch::analyze
