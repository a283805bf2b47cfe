// Thrust's algorithms against the standard library's, over several tiles of which the last is
// ragged.
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/extrema.h>
#include <thrust/inner_product.h>
#include <thrust/partition.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <thrust/unique.h>

#include <algorithm>
#include <cassert>
#include <map>
#include <numeric>
#include <vector>

using Device = thrust::device_vector<int>;
using Host = std::vector<int>;
constexpr int kCount = 20011;

struct IsOdd {
  __host__ __device__ bool operator()(int value) const { return value % 2 != 0; }
};
struct ByLastDigit {
  __host__ __device__ bool operator()(int left, int right) const { return left % 10 < right % 10; }
};

Host upTo(const Device& values, Device::const_iterator end) {
  Host copy(end - values.begin());
  thrust::copy(values.begin(), end, copy.begin());
  return copy;
}
Host all(const Device& values) { return upTo(values, values.end()); }

void reductions(const Host& host, const Device& device) {
  assert(thrust::reduce(device.begin(), device.end()) == std::reduce(host.begin(), host.end()));
  assert(thrust::count_if(device.begin(), device.end(), IsOdd()) ==
         std::count_if(host.begin(), host.end(), IsOdd()));
  assert(thrust::max_element(device.begin(), device.end()) - device.begin() ==
         std::max_element(host.begin(), host.end()) - host.begin());
  assert(thrust::inner_product(device.begin(), device.end(), device.begin(), 0.0) ==
         std::inner_product(host.begin(), host.end(), host.begin(), 0.0));
}

void maps(const Host& host, const Device& device) {
  Device out(kCount);
  Host expected(kCount);
  thrust::transform(device.begin(), device.end(), out.begin(), IsOdd());
  std::transform(host.begin(), host.end(), expected.begin(), IsOdd());
  assert(all(out) == expected);
  thrust::inclusive_scan(device.begin(), device.end(), out.begin());
  std::inclusive_scan(host.begin(), host.end(), expected.begin());
  assert(all(out) == expected);
}

void selections(Host host, Device device) {
  Device out(kCount);
  Host odd;
  std::copy_if(host.begin(), host.end(), std::back_inserter(odd), IsOdd());
  assert(upTo(out, thrust::copy_if(device.begin(), device.end(), out.begin(), IsOdd())) == odd);
  thrust::stable_partition(device.begin(), device.end(), IsOdd());
  std::stable_partition(host.begin(), host.end(), IsOdd());
  assert(all(device) == host);
}

void mergeSort(Host host, Device device) {
  thrust::stable_sort(device.begin(), device.end(), ByLastDigit());
  std::stable_sort(host.begin(), host.end(), ByLastDigit());
  assert(all(device) == host);
}

void byKey(const Host& host, Device keys) {
  Device positions(kCount), distinct(kCount), sums(kCount);
  thrust::sequence(positions.begin(), positions.end());
  thrust::sort_by_key(keys.begin(), keys.end(), positions.begin());
  Host sorted = host;
  std::sort(sorted.begin(), sorted.end());
  assert(all(keys) == sorted);

  std::map<int, int> sumOf;
  for (int i = 0; i < kCount; ++i) sumOf[host[i]] += i;
  Host expectedKeys, expectedSums;
  for (const auto& [key, sum] : sumOf) {
    expectedKeys.push_back(key);
    expectedSums.push_back(sum);
  }
  const auto ends = thrust::reduce_by_key(keys.begin(), keys.end(), positions.begin(),
                                          distinct.begin(), sums.begin());
  assert(upTo(distinct, ends.first) == expectedKeys && upTo(sums, ends.second) == expectedSums);

  thrust::inclusive_scan_by_key(keys.begin(), keys.end(), positions.begin(), sums.begin());
  assert(sums.back() == expectedSums.back());
  const auto common = thrust::set_intersection(keys.begin(), keys.end(), distinct.begin(),
                                               ends.first, sums.begin());
  assert(upTo(sums, common) == expectedKeys);
  assert(upTo(keys, thrust::unique(keys.begin(), keys.end())) == expectedKeys);
}

int main() {
  Host host(kCount);
  for (int i = 0; i < kCount; ++i) host[i] = i * 2654435761u % 1009;
  const Device device(host.begin(), host.end());
  reductions(host, device);
  maps(host, device);
  selections(host, device);
  mergeSort(host, device);
  byKey(host, device);
}
