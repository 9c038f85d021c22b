#pragma once

#include <utility>

#include <cistern/error.hpp>

#include "backend/support/process.hpp"

namespace cistern::detail {

// The one way from a public handle to the state behind it.
struct Access {
  template <class Handle>
  static const auto& shared_state(const Handle& handle) {
    if (!handle.state_) throw InvalidArgument("an object was used after it was moved from");
    require_not_forked();
    return handle.state_;
  }

  template <class Handle>
  static auto& state(const Handle& handle) {
    return *shared_state(handle);
  }

  template <class Handle, class... Arguments>
  static Handle make(Arguments&&... arguments) {
    return Handle(std::forward<Arguments>(arguments)...);
  }
};

}  // namespace cistern::detail
