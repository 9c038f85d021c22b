#include "backend/support/profiling.hpp"

#ifdef CISTERN_WITH_NVTX

#include <nvtx3/nvToolsExt.h>
#include <unistd.h>
#if __has_include(<nvtx3/nvToolsExtCounters.h>)
#include <nvtx3/nvToolsExtCounters.h>
#endif

namespace cistern::detail {
namespace {

nvtxDomainHandle_t domain() {
  static auto* const handle = nvtxDomainCreateA("cistern");
  return handle;
}

nvtxEventAttributes_t describe(const char* name, std::optional<std::uint64_t> payload) {
  nvtxEventAttributes_t event{};
  event.version = NVTX_VERSION;
  event.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  event.messageType = NVTX_MESSAGE_TYPE_ASCII;
  event.message.ascii = name;
  if (payload) {
    event.payloadType = NVTX_PAYLOAD_TYPE_UNSIGNED_INT64;
    event.payload.ullValue = *payload;
  }
  return event;
}

}  // namespace

ProfileRange::ProfileRange(const char* name, std::optional<std::uint64_t> payload) {
  const nvtxEventAttributes_t event = describe(name, payload);
  nvtxDomainRangePushEx(domain(), &event);
}

ProfileRange::~ProfileRange() { nvtxDomainRangePop(domain()); }

#ifdef NVTX_EXT_COUNTERS_MODULEID

ProfileCounter::ProfileCounter(std::string name) : name_(std::move(name)) {
  nvtxCounterAttr_t counter{};
  counter.structSize = sizeof counter;
  counter.schemaId = NVTX_PAYLOAD_ENTRY_TYPE_INT64;
  counter.name = name_.c_str();
  id_ = nvtxCounterRegister(domain(), &counter);
}

void ProfileCounter::sample(std::uint64_t value) const {
  nvtxCounterSampleInt64(domain(), id_, static_cast<std::int64_t>(value));
}

#else

ProfileCounter::ProfileCounter(std::string name) : name_(std::move(name)) {
  static_cast<void>(id_);
}
void ProfileCounter::sample(std::uint64_t value) const { profile_mark(name_.c_str(), value); }

#endif

void profile_mark(const char* name, std::uint64_t payload) {
  const nvtxEventAttributes_t event = describe(name, payload);
  nvtxDomainMarkEx(domain(), &event);
}

void profile_name_this_thread(const char* name) { nvtxNameOsThreadA(gettid(), name); }

}  // namespace cistern::detail

#else

namespace cistern::detail {

ProfileRange::ProfileRange(const char* /*name*/, std::optional<std::uint64_t> /*payload*/) {}
ProfileRange::~ProfileRange() = default;
ProfileCounter::ProfileCounter(std::string name) : name_(std::move(name)) {
  static_cast<void>(id_);
}
void ProfileCounter::sample(std::uint64_t /*value*/) const {}
void profile_mark(const char* /*name*/, std::uint64_t /*payload*/) {}
void profile_name_this_thread(const char* /*name*/) {}

}  // namespace cistern::detail

#endif
