#include "backend/device/device.hpp"

#include "backend/device/host_queue.hpp"
#include "backend/memory/device_stream.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/gate.hpp"

namespace cistern::test {
namespace {

using detail::device_stream;
using testing::AllOf;
using testing::HasSubstr;

TEST(DeviceId, ReadsItsNames) {
  EXPECT_EQ(DeviceId::parse("cpu"), DeviceId::host());
  EXPECT_EQ(DeviceId::parse("auto"), list_devices().front().id);
  for (const DeviceInfo& device : list_devices()) {
    EXPECT_EQ(DeviceId::parse(device.id.to_string()), device.id);
  }
  EXPECT_EQ(why_no_gpu().empty(), list_devices().size() > 1);
}

TEST(DeviceId, AMissingGpuNeverBecomesTheHost) {
  const auto names_choices = AllOf(HasSubstr("GPU 99"), HasSubstr("valid devices: auto, cpu"));
  EXPECT_THAT(refusal([] { return DeviceId::parse("99"); }), names_choices);
  EXPECT_THAT(refusal([] { return Pool(DeviceId::gpu(99), Policy::parse("auto")); }),
              names_choices);
  for (const char* text : {"", "-1", "gpu", "0x", "4294967296"}) {
    EXPECT_THAT(refusal([&] { return DeviceId::parse(text); }), HasSubstr("unknown device"))
        << text;
  }
  EXPECT_THAT(refusal([] { return DeviceId::gpu(-1); }), HasSubstr("negative"));
}

TEST(HostStream, ReportsAFailedTaskOnceAndGoesOn) {
  Stream stream = Pool(DeviceId::host(), Policy::parse("auto")).create_stream();
  detail::HostQueue& queue = detail::host_queue(device_stream(stream).handle);
  bool ran = false;
  queue.submit([] { throw DeviceError("broken"); });
  queue.submit([&] { ran = true; });
  EXPECT_EQ(refusal<DeviceError>([&] { stream.synchronize(); }), "broken");
  EXPECT_TRUE(ran);
  EXPECT_NO_THROW(stream.synchronize());
}

class Streams : public DeviceTest<> {};
CISTERN_TEST_ON_BOTH_DEVICES(Streams);

TEST_P(Streams, AnEventFinishesOnlyWithTheWorkBeforeIt) {
  Stream stream = Pool(device(), Policy::parse("auto")).create_stream();
  const auto event = detail::open_device(device())->create_event();
  EXPECT_TRUE(event->finished());
  Gate gate(stream);
  event->record(device_stream(stream).handle);
  EXPECT_FALSE(event->finished());
  gate.open();
  stream.synchronize();
  EXPECT_TRUE(event->finished());
}

TEST_P(Streams, WaitOrdersOneStreamAfterAnother) {
  Pool pool(device(), Policy::parse("auto"));
  Stream first = pool.create_stream();
  Stream second = pool.create_stream();
  const auto event = detail::open_device(device())->create_event();
  Gate gate(first);
  second.wait(first);
  event->record(device_stream(second).handle);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_FALSE(event->finished());
  gate.open();
  second.synchronize();
  EXPECT_TRUE(event->finished());
}

TEST_P(Streams, TheSourceOfAPendingCopyMayChange) {
  Stream stream = Pool(device(), Policy::parse("auto")).create_stream();
  const Buffer buffer = stream.allocate(sizeof(int));
  Gate gate(stream);
  int value = 7;
  device_stream(stream).copy_to_device(buffer.data(), &value, sizeof value);
  value = 0;
  gate.open();
  device_stream(stream).copy_to_host(&value, buffer.data(), sizeof value);
  stream.synchronize();
  EXPECT_EQ(value, 7);
}

}  // namespace
}  // namespace cistern::test
