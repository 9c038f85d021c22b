#pragma once

#include <cistern/error.hpp>

namespace cistern::detail {

// The one way from a public handle to the state behind it.
struct Access {
  template <class Handle>
  static const auto& shared_state(const Handle& handle) {
    if (!handle.state_) throw InvalidArgument("an object was used after it was moved from");
    return handle.state_;
  }

  template <class Handle>
  static auto& state(const Handle& handle) {
    return *shared_state(handle);
  }
};

}  // namespace cistern::detail
