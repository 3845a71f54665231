// The yardstick's Kernels.java in C++: the same loops, sizes and numbers of calls, and the same lines of output.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <random>
#include <span>
#include <utility>
#include <vector>

namespace {

constexpr int kLength = 4099;
constexpr int kSide = 96;
constexpr int kProbeStride = 683;
constexpr int kRounds = 30;

using Matrix = std::vector<std::vector<double>>;

[[gnu::noinline]] uint32_t sum(std::span<const int32_t> values) {
  uint32_t total = 0;
  for (const int32_t value : values) total += value;
  return total;
}

[[gnu::noinline]] uint32_t dot(std::span<const int32_t> a, std::span<const int32_t> b) {
  uint32_t total = 0;
  for (size_t i = 0; i < a.size(); ++i) total += a[i] * b[i];
  return total;
}

[[gnu::noinline]] void saxpy(float scale, std::span<const float> x, std::span<const float> y, std::span<float> result) {
  for (size_t i = 0; i < result.size(); ++i) result[i] = scale * x[i] + y[i];
}

[[gnu::noinline]] int64_t multiply(const Matrix& left, const Matrix& right, Matrix& product) {
  double total = 0;
  for (int i = 0; i < kSide; ++i) {
    const std::span<double> row = product[i];
    std::ranges::fill(row, 0);
    for (int k = 0; k < kSide; ++k) {
      const double scale = left[i][k];
      const std::span<const double> source = right[k];
      for (size_t j = 0; j < row.size(); ++j) row[j] += scale * source[j];
    }
    for (const double entry : row) total += entry;
  }
  return static_cast<int64_t>(total);
}

[[gnu::noinline]] int32_t count(std::span<const uint8_t> text, uint8_t wanted) {
  int32_t found = 0;
  for (const uint8_t each : text) found += each == wanted ? 1 : 0;
  return found;
}

[[gnu::noinline]] uint32_t hash(std::span<const uint8_t> text) {
  uint32_t result = 0;
  for (const uint8_t each : text) result = 31 * result + each;
  return result;
}

[[gnu::noinline]] void clamp(std::span<const int32_t> values, std::span<int32_t> result, int32_t low, int32_t high) {
  for (size_t i = 0; i < values.size(); ++i) result[i] = std::clamp(values[i], low, high);
}

[[gnu::noinline]] int32_t range(std::span<const int32_t> values) {
  int32_t low = INT32_MAX;
  int32_t high = INT32_MIN;
  for (const int32_t value : values) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  return high - low;
}

template <class T>
uint64_t probe_and_clear(std::vector<T>& result) {
  uint64_t digest = 0;
  for (int i = 0; i < kLength; i += kProbeStride)
    digest = digest * 31 + static_cast<int32_t>(std::exchange(result[i], 0));
  return digest;
}

void measure(const char* name, int calls, const auto& kernel) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) asm volatile("" : : "r"(kernel()) : "memory");
  const std::chrono::nanoseconds elapsed = std::chrono::steady_clock::now() - start;
  std::printf("#time %s %ld\n", name, elapsed.count());
}

}  // namespace

int main() {
  std::mt19937 random(1);
  const auto numbers = [&]<class T>(int size, T low, T high) {
    std::vector<T> values(size);
    for (T& value : values) value = low + static_cast<T>(random() % static_cast<uint32_t>(high - low));
    return values;
  };
  const std::vector a = numbers(kLength, -1000, 1000);
  const std::vector b = numbers(kLength, -1000, 1000);
  const std::vector x = numbers(kLength, -1000.0F, 1000.0F);
  const std::vector y = numbers(kLength, -1000.0F, 1000.0F);
  const std::vector text = numbers(kLength, uint8_t{'a'}, uint8_t{'m'});
  std::vector<int32_t> clamped(kLength);
  std::vector<float> z(kLength);
  std::array<Matrix, 3> matrices;
  for (Matrix& matrix : matrices) {
    for (int i = 0; i < kSide; ++i) matrix.push_back(numbers(kSide, -9.0, 10.0));
  }
  for (int round = 0; round < kRounds; ++round) {
    measure("sum", 10'000, [&] { return sum(a); });
    measure("dot", 10'000, [&] { return dot(a, b); });
    measure("saxpy", 20'000, [&] { return saxpy(3, x, y, z), probe_and_clear(z); });
    measure("matmul", 40, [&] { return multiply(matrices[0], matrices[1], matrices[2]); });
    measure("count-bytes", 4'000, [&] { return count(text, 'a'); });
    measure("hash", 3'000, [&] { return hash(text); });
    measure("clamp", 4'000, [&] { return clamp(a, clamped, -300, 300), probe_and_clear(clamped); });
    measure("min-max", 6'000, [&] { return range(a); });
  }
}
