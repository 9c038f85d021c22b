#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cistern/cistern.hpp>

// Suites instantiated as "Gpu..." get the label gpu, and as "...Long" the label long.
namespace cistern::test {

enum class Where { kHost, kGpu };

inline void PrintTo(Where where, std::ostream* out) {
  *out << (where == Where::kHost ? "host" : "gpu");
}

// A test that runs on the device that its parameter names, and is skipped if that is a missing GPU.
template <class Parameter = Where>
class DeviceTest : public testing::TestWithParam<Parameter> {
 protected:
  void SetUp() override {
    if (on_gpu() && DeviceId::automatic().is_host()) GTEST_SKIP() << "no GPU: " << why_no_gpu();
  }

  [[nodiscard]] bool on_gpu() const { return static_cast<Where>(this->GetParam()) == Where::kGpu; }
  [[nodiscard]] DeviceId device() const {
    return on_gpu() ? DeviceId::automatic() : DeviceId::host();
  }
};

class PoolTest : public DeviceTest<> {
 protected:
  [[nodiscard]] Pool make(const char* policy) const {
    return Pool(device(), Policy::parse(policy));
  }
};

#define CISTERN_TEST_ON_BOTH_DEVICES(suite)                            \
  INSTANTIATE_TEST_SUITE_P(Host, suite, testing::Values(Where::kHost), \
                           testing::PrintToStringParamName());         \
  INSTANTIATE_TEST_SUITE_P(Gpu, suite, testing::Values(Where::kGpu),   \
                           testing::PrintToStringParamName())

// The message of the `Exception` that `action` throws, or an empty string.
template <class Exception = InvalidArgument, class Action>
std::string refusal(const Action& action) {
  try {
    static_cast<void>(action());
  } catch (const Exception& error) {
    return error.what();
  }
  return "";
}

}  // namespace cistern::test
