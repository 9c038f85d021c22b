#pragma once

#include <exception>

namespace cistern::detail {

// For releasing things in destructors and on background threads, where nobody can be told. That
// fails only once the device has, which the caller's next call on it reports.
template <class Action>
void quietly(const Action& action) noexcept {
  try {
    action();
  } catch (const std::exception&) {
  }
}

}  // namespace cistern::detail
