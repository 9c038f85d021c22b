#pragma once

#include <gtest/gtest.h>

#include "backend/memory/pool_core.hpp"
#include "tests/memory/mock_gpu.hpp"

namespace cistern::test {

class OnMockGpu : public testing::Test {
 protected:
  void TearDown() override { EXPECT_EQ(gpu.heap_bytes, 0) << "blocks leaked"; }

  Pool make(const char* policy, PoolOptions options = {}) {
    return detail::make_pool(gpu.device(), Policy::parse(policy), {options, {}, {}});
  }

  template <class Work>
  void capture(MockGpu::Handle stream, std::uint64_t id, const Work& work) {
    gpu.set_capture(stream, id);
    work();
    gpu.set_capture(stream, 0);
  }

  MockGpu gpu;
  std::shared_ptr<detail::Device> device = gpu.reliable_device();
};

}  // namespace cistern::test
