// CUB's device, block and warp algorithms on fresh memory, with partial tiles.
#include <algorithm>
#include <cassert>
#include <cub/cub.cuh>
#include <numeric>
#include <vector>

using Host = std::vector<int>;
constexpr int kCount = 20011;
constexpr int kValues = 1009;
constexpr int kThreads = 128;
constexpr int kItems = 3;
constexpr int kValid = 205;

template <class T>
struct Buffer {
  T* data;
  explicit Buffer(size_t count) { cudaMalloc(&data, count * sizeof(T)); }
  explicit Buffer(const std::vector<T>& host) : Buffer(host.size()) {
    cudaMemcpy(data, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice);
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { cudaFree(data); }
  std::vector<T> first(size_t count) const {
    std::vector<T> host(count);
    cudaMemcpy(host.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost);
    return host;
  }
};

template <class Call>
void withStorage(Call call) {
  size_t bytes = 0;
  assert(call(nullptr, bytes) == cudaSuccess);
  const Buffer<char> storage(bytes);
  assert(call(storage.data, bytes) == cudaSuccess);
}
#define RUN(algorithm, ...) \
  withStorage([&](void* storage, size_t& bytes) { return algorithm(storage, bytes, __VA_ARGS__); })

struct IsOdd {
  __host__ __device__ bool operator()(int value) const { return value % 2 != 0; }
};
struct Less {
  __device__ bool operator()(int left, int right) const { return left < right; }
};

void deviceAlgorithms(const Host& host) {
  const Buffer<int> in(host);
  Host sorted = host;
  std::sort(sorted.begin(), sorted.end());
  {
    const Buffer<int> sum(1);
    RUN(cub::DeviceReduce::Sum, in.data, sum.data, kCount);
    assert(sum.first(1)[0] == std::reduce(host.begin(), host.end()));
  }
  {
    const Buffer<double> wide(std::vector<double>(host.begin(), host.end())), out(kCount);
    RUN(cub::DeviceScan::ExclusiveSum, wide.data, out.data, kCount);
    std::vector<double> expected(kCount);
    std::exclusive_scan(host.begin(), host.end(), expected.begin(), 0.0);
    assert(out.first(kCount) == expected);
  }
  {
    const Buffer<int> out(kCount), selected(1);
    RUN(cub::DeviceSelect::If, in.data, out.data, selected.data, kCount, IsOdd());
    Host expected;
    std::copy_if(host.begin(), host.end(), std::back_inserter(expected), IsOdd());
    assert(out.first(selected.first(1)[0]) == expected);
  }
  for (const int count : {kValid, kCount}) {
    const Buffer<int> out(count);
    RUN(cub::DeviceRadixSort::SortKeys, in.data, out.data, count);
    Host expected(host.begin(), host.begin() + count);
    std::sort(expected.begin(), expected.end());
    assert(out.first(count) == expected);
  }
  {
    const Buffer<int> keys(host), values(host);
    RUN(cub::DeviceMergeSort::SortPairs, keys.data, values.data, kCount, Less());
    assert(keys.first(kCount) == sorted && values.first(kCount) == sorted);
  }
  Host frequencies(kValues);
  for (const int value : host) ++frequencies[value];
  {
    const Buffer<int> bins(kValues);
    RUN(cub::DeviceHistogram::HistogramEven, in.data, bins.data, kValues + 1, 0, kValues, kCount);
    assert(bins.first(kValues) == frequencies);
    RUN(cub::DeviceHistogram::HistogramEven, in.data, bins.data, 11, 0, 10, kCount);
    assert(bins.first(10) == Host(frequencies.begin(), frequencies.begin() + 10));
  }
  {
    const Buffer<int> keys(sorted), distinct(kCount), lengths(kCount), runs(1);
    RUN(cub::DeviceRunLengthEncode::Encode, keys.data, distinct.data, lengths.data, runs.data,
        kCount);
    assert(lengths.first(runs.first(1)[0]) == frequencies);
  }
}

__global__ void scanTile(const int* in, int* out) {
  using Load = cub::BlockLoad<int, kThreads, kItems, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Scan = cub::BlockScan<int, kThreads>;
  using Store = cub::BlockStore<int, kThreads, kItems, cub::BLOCK_STORE_TRANSPOSE>;
  __shared__ union {
    Load::TempStorage load;
    Scan::TempStorage scan;
    Store::TempStorage store;
  } storage;
  int items[kItems];
  Load(storage.load).Load(in, items, kValid, 0);
  __syncthreads();
  Scan(storage.scan).InclusiveSum(items, items);
  __syncthreads();
  Store(storage.store).Store(out, items, kValid);
}

__global__ void sortTile(const int* in, int* byRadix, int* byMerging) {
  using Radix = cub::BlockRadixSort<int, kThreads, kItems>;
  using Merge = cub::BlockMergeSort<int, kThreads, kItems>;
  __shared__ Radix::TempStorage radix;
  __shared__ Merge::TempStorage merge;
  int items[kItems];
  cub::LoadDirectBlocked(threadIdx.x, in, items, kValid, kValues);
  Radix(radix).Sort(items);
  cub::StoreDirectBlocked(threadIdx.x, byRadix, items, kValid);
  cub::LoadDirectBlocked(threadIdx.x, in, items, kValid, kValues);
  Merge(merge).Sort(items, Less(), kValid, kValues);
  cub::StoreDirectBlocked(threadIdx.x, byMerging, items, kValid);
}

template <cub::BlockReduceAlgorithm kAlgorithm, int kBlock>
__global__ void sumSome(int valid) {
  using Reduce = cub::BlockReduce<float, kBlock, kAlgorithm>;
  __shared__ typename Reduce::TempStorage storage;
  float own;
  if (threadIdx.x < valid) own = threadIdx.x;
  const float sum = Reduce(storage).Sum(own, valid);
  assert(threadIdx.x != 0 || sum == valid * (valid - 1) / 2);
}

// Warps whose size is no power of two go through shared memory.
template <int kLanes>
__global__ void logicalWarp() {
  using Reduce = cub::WarpReduce<int, kLanes>;
  using Scan = cub::WarpScan<int, kLanes>;
  __shared__ typename Reduce::TempStorage reduce;
  __shared__ typename Scan::TempStorage scan;
  const int lane = threadIdx.x;
  const int sum = Reduce(reduce).Sum(lane, 5);
  assert(lane != 0 || sum == 10);
  int before;
  Scan(scan).ExclusiveSum(lane, before);
  assert(before == lane * (lane - 1) / 2);
}

void blockAlgorithms(Host host) {
  host.resize(kValid);
  const Buffer<int> in(host), scanned(kValid), byRadix(kValid), byMerging(kValid);
  scanTile<<<1, kThreads>>>(in.data, scanned.data);
  sortTile<<<1, kThreads>>>(in.data, byRadix.data, byMerging.data);
  Host expected(kValid);
  std::inclusive_scan(host.begin(), host.end(), expected.begin());
  assert(scanned.first(kValid) == expected);
  std::sort(host.begin(), host.end());
  assert(byRadix.first(kValid) == host && byMerging.first(kValid) == host);
  for (const int valid : {1, 45, 80}) {
    sumSome<cub::BLOCK_REDUCE_WARP_REDUCTIONS, 80><<<2, 80>>>(valid);
    sumSome<cub::BLOCK_REDUCE_RAKING, 80><<<2, 80>>>(valid);
    sumSome<cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, 128><<<2, 128>>>(valid);
  }
  logicalWarp<32><<<1, 32>>>();
  logicalWarp<8><<<1, 8>>>();
  logicalWarp<7><<<1, 7>>>();
  assert(cudaDeviceSynchronize() == cudaSuccess);
}

int main() {
  Host host(kCount);
  for (int i = 0; i < kCount; ++i) host[i] = i * 2654435761u % kValues;
  blockAlgorithms(host);
  deviceAlgorithms(host);
}
