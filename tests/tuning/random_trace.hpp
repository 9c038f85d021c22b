#pragma once

#include <random>

#include "backend/support/text.hpp"
#include "tuning/trace/trace.hpp"

namespace cistern::test {

// Four threads, each with a stream, that free each other's blocks. Some blocks are never freed.
inline std::string random_trace_text(std::uint64_t seed, std::size_t distinct_sizes,
                                     std::size_t events) {
  std::mt19937_64 random(seed);
  std::vector<std::size_t> sizes(distinct_sizes);
  for (std::size_t& size : sizes) size = (64 + random() % 64) << (random() % 14);
  std::string text = detail::concat(detail::kTraceHeader, '\n');
  std::vector<std::size_t> live;
  for (std::size_t i = 0; i < events; ++i) {
    const std::size_t thread = random() % 4;
    text += detail::concat(i, ',', thread, ',');
    if (random() % 40 >= live.size()) {
      live.push_back(i);
      text += detail::concat("alloc,", thread, ',', i, ',', sizes[random() % sizes.size()], '\n');
      continue;
    }
    std::swap(live[random() % live.size()], live.back());
    text += i % 9 == 0 ? detail::concat("free_idle,,", live.back(), ",\n")
                       : detail::concat("free,", thread, ',', live.back(), ",\n");
    live.pop_back();
    if (i % 5 == 0)
      text += detail::concat(i, ',', thread, i % 50 == 0 ? ",stream_destroy," : ",sync,", thread,
                             ",,\n");
  }
  return text;
}

inline tuning::Trace random_trace(std::uint64_t seed, std::size_t distinct_sizes,
                                  std::size_t events) {
  return tuning::parse_trace("random", random_trace_text(seed, distinct_sizes, events));
}

}  // namespace cistern::test
