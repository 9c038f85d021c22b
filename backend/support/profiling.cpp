#include "backend/support/profiling.hpp"

#ifdef CISTERN_WITH_NVTX

#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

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
void profile_mark(const char* /*name*/, std::uint64_t /*payload*/) {}
void profile_name_this_thread(const char* /*name*/) {}

}  // namespace cistern::detail

#endif
