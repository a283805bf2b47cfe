// Each rule is one function, in the file of the same name.
#pragma once

#include <span>

#include "analyze/rules/support/accesses.hpp"
#include "analyze/rules/support/limits.hpp"
#include "analyze/rules/support/review.hpp"

namespace drylaunch::analyze {

void checkAddressOfPointer(Review& review);
void checkArrayIndex(Review& review);
void checkBadFree(Review& review);
void checkCopyDirection(Review& review);
void checkDevicePointerOnHost(Review& review);
void checkEventNotReady(Review& review);
void checkFillValue(Review& review);
void checkGridTooSmall(Review& review);
void checkHostPointerInKernel(Review& review);
void checkInvalidSymbol(Review& review);
void checkLaunchLimits(Review& review);
void checkLostAllocation(Review& review);
void checkMissingSharedSize(Review& review);
void checkMissingWait(Review& review);
void checkNullPointer(Review& review);
void checkPitch(Review& review);
void checkResultPointer(Review& review);
void checkRowPointers(Review& review);
void checkSharedLimit(Review& review);
void checkShortCopy(Review& review);
void checkSwappedSizes(Review& review);
void checkUnsetVariable(Review& review);
void checkUnwrittenMemory(Review& review);
void checkUseAfterFree(Review& review);

// These explain why something leaves its object.
void checkAllocationUnit(Review& review, std::span<const Overrun> overruns);
void checkBoundInBytes(Review& review, std::span<const Overrun> overruns);
void checkInclusiveBound(Review& review, std::span<const Overrun> overruns);
void checkOutOfBounds(Review& review, std::span<const Overrun> overruns);

}  // namespace drylaunch::analyze
