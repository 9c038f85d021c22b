#pragma once

#include <chrono>
#include <thread>

namespace cistern::test {

// For what a background thread will do. Gives up after some ten seconds.
template <class Condition>
bool eventually(const Condition& condition) {
  for (int i = 0; i < 10'000 && !condition(); ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return condition();
}

}  // namespace cistern::test
