// Runs the real program with the recorder injected, and reads what a profiler would have seen.

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "backend/support/text.hpp"
#include "tests/support/devices.hpp"

namespace cistern::test {
namespace {

using testing::Contains;

class Nvtx : public DeviceTest<> {
 protected:
  static std::vector<std::string> record(const std::string& arguments) {
    const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    // Through the environment, so that the shell never reads a path as syntax.
    setenv("CISTERN_TEST_FOLDER", folder.c_str(), 1);
    const std::string command =
        R"(NVTX_INJECTION64_PATH="$CISTERN_TEST_FOLDER/libnvtx_recorder.so" )"
        R"("$CISTERN_TEST_FOLDER/cistern" )" +
        arguments + " 2>&1";
    FILE* const program = popen(command.c_str(), "r");
    std::vector<std::string> lines;
    for (std::array<char, 1024> line{}; std::fgets(line.data(), line.size(), program) != nullptr;) {
      lines.emplace_back(detail::trim(line.data()));
    }
    EXPECT_EQ(pclose(program), 0);
    return lines;
  }
};
CISTERN_TEST_ON_BOTH_DEVICES(Nvtx);

TEST_P(Nvtx, ABenchRunShowsItsRangesMissesAndStreams) {
#ifndef CISTERN_WITH_NVTX
  GTEST_SKIP() << "built without the NVTX headers";
#endif
  const std::vector<std::string> lines = record(
      "bench --workload bootstrap --policy 'tiers:64K*16' --policy pow2 --batch 2 --calls 3 "
      "--rounds 1 --device " +
      device().to_string());
  EXPECT_THAT(lines, Contains("nvtx push cistern init"));
  EXPECT_THAT(lines, Contains("nvtx push cistern warm-up = 1048576"));
  EXPECT_THAT(lines, Contains(on_gpu() ? "nvtx stream bootstrap" : "nvtx thread bootstrap"));
  const std::string held = detail::concat("cistern held bytes, device ", device().to_string());
  EXPECT_THAT(lines, Contains(testing::EndsWith(held + " = 1048576"))) << "after the warm-up";
  EXPECT_THAT(lines, Contains(testing::EndsWith(held + " = 0")));

  const auto count = [&](const char* prefix) {
    return std::count_if(lines.begin(), lines.end(),
                         [&](const auto& line) { return line.starts_with(prefix); });
  };
  EXPECT_EQ(count("nvtx push cistern key conversion = "), 1);
  EXPECT_EQ(count("nvtx push cistern keyswitch = 2"), 9) << "a trial run and two rounds";
  EXPECT_EQ(count("nvtx push cistern bootstrap = 2"), 9);
  EXPECT_EQ(count("nvtx push cistern"), count("nvtx pop cistern"));

  const auto warm =
      std::find(lines.begin(), lines.end(), "nvtx push cistern bootstrap round: tiers:64K*16");
  const auto cold = std::find(warm, lines.end(), "nvtx push cistern bootstrap round: pow2");
  ASSERT_NE(cold, lines.end());
  const std::string two_ciphertexts = "nvtx mark cistern miss = 32784";
  EXPECT_EQ(std::count(warm, cold, two_ciphertexts), 0);
  EXPECT_EQ(std::count(cold, lines.end(), two_ciphertexts), 2) << "the input and one output";
}

TEST_P(Nvtx, APlanShowsItsOperationsAndLevels) {
#ifndef CISTERN_WITH_NVTX
  GTEST_SKIP() << "built without the NVTX headers";
#endif
  const std::vector<std::string> lines =
      record("bench --workload transfer --policy auto --calls 2 --rounds 1 --device " +
             device().to_string());
  const std::vector round(std::ranges::find(lines, "nvtx push cistern transfer round: auto"),
                          lines.end());
  EXPECT_THAT(round, Contains("nvtx push cistern integer ge select sub add = 1").Times(2));
  EXPECT_THAT(round, Contains(testing::StartsWith("nvtx push cistern level = ")));
  const auto upload = testing::StartsWith("nvtx push cistern upload plan = ");
  EXPECT_THAT(lines, Contains(upload));
  EXPECT_THAT(round, testing::Not(Contains(upload)));
}

class GpuNvtx : public Nvtx {};
INSTANTIATE_TEST_SUITE_P(Gpu, GpuNvtx, testing::Values(Where::kGpu),
                         testing::PrintToStringParamName());

TEST_P(GpuNvtx, ManyCallersShowTheirLoadAndTheirMergedCalls) {
  const bool merges = detail::join(record("info")).find("multi_bit_quad") != std::string::npos;
  const std::vector<std::string> lines = record(
      "bench --workload transfer --params multibit4_2_2 --policy auto --threads 16 --calls 2 "
      "--rounds 1");
  EXPECT_THAT(lines, Contains(testing::HasSubstr("bootstraps under way = ")));
  const auto merged = Contains(testing::StartsWith("nvtx push cistern merged bootstrap = "));
  EXPECT_EQ(testing::Value(lines, merged), merges);
}

}  // namespace
}  // namespace cistern::test
