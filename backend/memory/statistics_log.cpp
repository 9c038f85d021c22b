#include "backend/memory/statistics_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>

#include <nlohmann/json.hpp>

#include "backend/support/text.hpp"

namespace cistern::detail {
namespace {

using Json = nlohmann::ordered_json;

std::atomic<int> pools_logged = 0;

Json counts_json(const PoolCounts& counts) {
  return {{"allocations", counts.allocations},
          {"hits", counts.hits},
          {"misses", counts.misses},
          {"waits", counts.waits},
          {"live_blocks", counts.live_blocks},
          {"requested_bytes", counts.requested_bytes},
          {"padding_bytes", counts.padding_bytes},
          {"idle_bytes", counts.idle_bytes},
          {"graph_bytes", counts.graph_bytes},
          {"held_bytes", counts.held_bytes}};
}

Json or_null(std::optional<std::size_t> value) { return value ? Json(*value) : Json(); }

}  // namespace

StatisticsLog::StatisticsLog(const std::string& path, DeviceId device, std::string policy)
    : file_(path, O_WRONLY | O_CREAT | O_APPEND),
      pool_number_(pools_logged++),
      device_(device),
      policy_(std::move(policy)) {
  require(file_.is_open() || is_disk_full(file_.error()), "CISTERN_STATS: cannot write ",
          quote(path), ": ", file_.error().message());
}

void StatisticsLog::write(const PoolStatistics& statistics, bool last) const {
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  Json line{{"version", 1},         {"time", now.count()},           {"pid", getpid()},
            {"pool", pool_number_}, {"device", device_.to_string()}, {"policy", policy_},
            {"last", last}};
  line.update(counts_json(statistics));
  line.update({{"reserved_bytes", or_null(statistics.reserved_bytes)},
               {"peak_requested_bytes", statistics.peak_requested_bytes},
               {"peak_rounded_bytes", statistics.peak_rounded_bytes},
               {"peak_held_bytes", statistics.peak_held_bytes},
               {"peak_reserved_bytes", or_null(statistics.peak_reserved_bytes)},
               {"warm_up_wanted_bytes", statistics.warm_up_wanted_bytes},
               {"warm_up_bytes", statistics.warm_up_bytes},
               {"overruns", statistics.overruns},
               {"streams", statistics.streams},
               {"trace_problem", statistics.trace_problem},
               {"buckets", Json::array()}});
  for (const BucketStatistics& bucket : statistics.buckets) {
    line["buckets"]
        .emplace_back(Json{{"bucket_bytes", bucket.bucket_bytes}})
        .update(counts_json(bucket));
  }
  // A line that cannot be written is dropped: the program's work matters more.
  static_cast<void>(file_.write(line.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n"));
}

}  // namespace cistern::detail
