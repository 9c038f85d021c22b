#include <cmath>

#include "tests/fuzz/fuzzer.hpp"
#include "tuning/trace/trace.hpp"

namespace cistern::fuzz {

// Replay and fitting index their arrays by a trace's numbers, so those must hold.
void read(std::string_view input) {
  const tuning::Trace trace = tuning::parse_trace("input", std::string(input));
  std::vector<int> uses(trace.block_bytes.size());
  std::size_t live = 0;
  std::size_t peak = 0;
  double time = 0;
  for (const tuning::Event& event : trace.events) {
    check(event.thread < trace.threads && event.stream < trace.streams);
    check(std::isfinite(event.microseconds) && event.microseconds >= time);
    time = event.microseconds;
    if (!event.has_block()) continue;
    check(event.block < uses.size() && uses[event.block]++ == (event.is_alloc() ? 0 : 1));
    const std::size_t bytes = trace.block_bytes[event.block];
    check(bytes > 0);
    live = event.is_alloc() ? live + bytes : live - bytes;
    peak = std::max(peak, live);
  }
  check(peak == trace.peak_requested && trace.peak_event < trace.events.size());
}

std::vector<std::string> seeds() {
  const std::string ours =
      "time_us,thread,event,stream,block,bytes\n0,0,stream_create,1,,\n1.5,0,alloc,1,7,16392\n"
      "2,1,alloc,2,8,256\n3,0,free,1,7,16392\n4,1,sync,2,,\n5,1,free_idle,,8,256\n"
      "6,0,stream_destroy,1,,\n";
  std::string utf16 = "\xff\xfe";
  for (const char letter : ours) utf16 += {letter, '\0'};
  return {ours, utf16,
          "\xef\xbb\xbfMy trace\r\nBytes;Block;Event;Thread;Stream;Time (us)\r\n"
          "\"16.392\";1;alloc;0;0;1,5E+02\r\n16 392;1;free;0;0;200,25\r\n",
          "Thread,Time,Action,Pointer,Size,Stream\n7,14:21:19.998533,allocate,0x7f00,4096,0x0\n"
          "7,14:21:20.1,allocate failure,0x0,99,0x0\n7,14:21:20.2,free,0x7f00,4096,0x0\n"};
}

}  // namespace cistern::fuzz
