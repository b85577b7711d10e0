// The arena's layout, the barriers and their checker. None needs a device.

#include <gtest/gtest.h>

#include <random>

#include "compiler/schedule/arena.hpp"
#include "plan/barriers.hpp"

namespace inframe::compiler {
namespace {

void add_step(Plan& plan, const std::vector<std::size_t>& reads, const std::vector<std::size_t>& writes) {
  Dispatch& dispatch = plan.dispatches.emplace_back(Dispatch{.kernel = "step"});
  for (const std::size_t block : reads) dispatch.bindings.push_back({.block = block});
  for (const std::size_t block : writes) dispatch.bindings.push_back({.block = block, .written = true});
}

void finish(Plan& plan) {
  lay_out_arena(plan);
  place_barriers(plan);
}

/// Each step reads the block that the one before wrote.
Plan sequence(std::size_t length, std::size_t bytes) {
  Plan plan{.blocks = {{.space = Space::input, .bytes = bytes}}};
  for (std::size_t step = 0; step < length; ++step) {
    plan.blocks.push_back({.bytes = bytes});
    add_step(plan, {step}, {step + 1});
  }
  finish(plan);
  return plan;
}

Plan random_plan(std::mt19937& random) {
  Plan plan{.blocks = {{.space = Space::input, .bytes = 100}}};
  std::size_t outputs = 0;
  for (std::size_t step = 0; step < 30; ++step) {
    const bool is_output = random() % 8 == 0;
    plan.blocks.push_back({.space = is_output ? Space::output : Space::arena,
                           .bytes = 1 + random() % 3000,
                           .index = is_output ? outputs++ : 0});
    std::vector<std::size_t> reads(1 + random() % 3);
    for (std::size_t& block : reads) block = step - random() % std::min<std::size_t>(step + 1, 7);
    add_step(plan, reads, {step + 1});
  }
  finish(plan);
  return plan;
}

testing::AssertionResult has_hazard(const Plan& plan, std::string_view part) {
  const std::string hazard = find_hazard(plan).value_or("no hazard");
  return testing::AssertionResult(hazard.find(part) != std::string::npos) << hazard;
}

TEST(Arena, ALongSequenceAlternatesBetweenTwoAlignedPlaces) {
  const Plan plan = sequence(20000, 1000);
  EXPECT_EQ(plan.arena_bytes, 2048U);
  EXPECT_EQ(plan.blocks[1].offset, 0U);
  EXPECT_EQ(plan.blocks[2].offset, 1024U);
  EXPECT_EQ(find_hazard(plan), std::nullopt);
}

TEST(Arena, SmallBlocksShareThePlaceOfALargeOneThatIsDead) {
  Plan plan{.blocks = {{.bytes = 4096}, {.bytes = 256}, {.bytes = 1024}, {.bytes = 2048}}};
  add_step(plan, {}, {0});
  add_step(plan, {0}, {1});
  add_step(plan, {1}, {2});
  add_step(plan, {1, 2}, {3});
  finish(plan);
  EXPECT_EQ(plan.arena_bytes, 4096U + 256U);
  EXPECT_EQ(find_hazard(plan), std::nullopt);
}

TEST(Arena, UnboundBlocksAndOtherSpacesTakeNoRoom) {
  Plan plan{.blocks = {{.bytes = 4096}, {.space = Space::input, .bytes = 64}, {.space = Space::output, .bytes = 64}}};
  add_step(plan, {1}, {2});
  finish(plan);
  EXPECT_EQ(plan.arena_bytes, 0U);
}

TEST(Barriers, BranchesThatShareOnlyAnInputAndTheOverflowWordsRunTogether) {
  Plan plan{.blocks = {{.bytes = 64}, {.bytes = 64}, {.bytes = 64}, {.space = Space::report, .bytes = 8}}};
  add_step(plan, {}, {0});
  add_step(plan, {0}, {1, 3});
  add_step(plan, {0}, {2, 3});
  add_step(plan, {1, 2}, {});
  finish(plan);
  std::vector<bool> barriers;
  barriers.reserve(plan.dispatches.size());
  for (const Dispatch& dispatch : plan.dispatches) barriers.push_back(dispatch.barrier_before);
  EXPECT_EQ(barriers, (std::vector{false, true, false, true}));
  EXPECT_EQ(find_hazard(plan), std::nullopt);
}

TEST(Barriers, RandomPlansAreSoundAndNeedEveryBarrier) {
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    Plan plan = random_plan(random);
    ASSERT_EQ(find_hazard(plan), std::nullopt) << round;
    for (const Block& block : plan.blocks) ASSERT_EQ(block.offset % block_alignment, 0U);
    for (Dispatch& dispatch : plan.dispatches) {
      if (!dispatch.barrier_before) continue;
      dispatch.barrier_before = false;
      ASSERT_TRUE(has_hazard(plan, "no barrier")) << round;
      dispatch.barrier_before = true;
    }
  }
}

TEST(Checker, FindsABlockOverwrittenBeforeItIsRead) {
  Plan plan{.blocks = {{.bytes = 512}, {.bytes = 64, .offset = 256}}, .arena_bytes = 512};
  add_step(plan, {}, {0});
  add_step(plan, {}, {1});
  add_step(plan, {0}, {});
  place_barriers(plan);
  EXPECT_TRUE(has_hazard(plan, "dispatch 1 (step) writes block 1 over it"));
}

TEST(Checker, FindsADispatchThatWritesOverItsOwnInput) {
  Plan plan = sequence(2, 64);
  plan.blocks[2].offset = plan.blocks[1].offset;
  EXPECT_TRUE(has_hazard(plan, "dispatch 1 (step) reads block 1 and dispatch 1 (step) writes block 2"));
}

TEST(Checker, FindsAReadOfWhatNothingWrote) {
  Plan plan = sequence(2, 64);
  plan.dispatches.erase(plan.dispatches.begin());
  EXPECT_TRUE(has_hazard(plan, "nothing has written"));
}

TEST(Checker, FindsAccessesWhereNoneMayBe) {
  Plan small = sequence(2, 64);
  small.arena_bytes = 300;
  EXPECT_TRUE(has_hazard(small, "outside the arena"));
  Plan writes_input = sequence(1, 64);
  writes_input.dispatches[0].bindings[0].written = true;
  EXPECT_TRUE(has_hazard(writes_input, "read-only"));
}

/// As sequence(), but each step has ten workgroups and awaits the one before.
Plan overlapped(std::size_t length, std::int64_t most_workgroups) {
  Plan plan = sequence(length, 10000);
  for (Dispatch& dispatch : plan.dispatches) {
    dispatch.workgroups = {10, 1, 1};
    dispatch.overlaps = true;
    dispatch.bindings.front().awaited = dispatch.bindings.front().block != 0;
  }
  lay_out_arena(plan);
  place_barriers(plan, most_workgroups);
  return plan;
}

TEST(Overlap, NeedsABarrierOnlyToLimitTheWorkgroupsThatWait) {
  const Plan plan = overlapped(9, 35);
  for (std::size_t step = 0; step < 9; ++step) EXPECT_EQ(plan.dispatches[step].barrier_before, step == 3 || step == 6);
  EXPECT_EQ(find_hazard(plan), std::nullopt);
}

TEST(Overlap, TheCheckerFindsWhatCouldPassForAnAwaitedResult) {
  const Plan sound = overlapped(4, 0);
  Plan shared = sound;
  shared.blocks[3].offset = shared.blocks[1].offset;
  EXPECT_TRUE(has_hazard(shared, "could pass for the awaited block"));
  Plan unpublished = sound;
  unpublished.dispatches[1].overlaps = false;
  EXPECT_TRUE(has_hazard(unpublished, "could pass for the awaited block 2"));
  Plan twice = sound;
  twice.dispatches[0].bindings.push_back({.block = 3, .written = true});
  EXPECT_TRUE(has_hazard(twice, "could pass for the awaited block 3"));
  Plan unawaited = overlapped(4, 100);
  unawaited.dispatches[2].bindings.front().awaited = false;
  EXPECT_TRUE(has_hazard(unawaited, "no barrier"));
}

}  // namespace
}  // namespace inframe::compiler
