#include "image/tile_planner.hpp"
#include "random_network.hpp"
#include "support/support.hpp"

namespace inframe::test {
namespace {

using graph::AxisGeometry;
using graph::Extent;
using graph::Geometry;
using image::TileGrid;
using image::TileSpan;

AxisGeometry padded_axis(std::int64_t alignment, std::int64_t scale, std::int64_t halo) {
  return {.alignment = alignment,
          .output_step = alignment * scale,
          .minimum = alignment,
          .minimum_output = alignment * scale,
          .margin_before = halo * scale,
          .margin_after = halo * scale,
          .minimum_tile = alignment};
}

Geometry both_ways(const AxisGeometry& axis) { return {.sizing = graph::Sizing::any, .x = axis, .y = axis}; }

std::int64_t area(Extent extent) { return extent.width * extent.height; }

image::TileBudget pixels(std::size_t most) {
  return {.bytes = most, .bytes_for = [](Extent tile) { return static_cast<std::size_t>(area(tile)); }};
}

/// Each span lies inside the picture and in phase, and the weights of each pixel of the result sum to 1.
void check_spans(const Geometry& geometry, const TileGrid& grid, const std::vector<TileSpan>& spans,
                 std::int64_t Extent::* side) {
  const AxisGeometry& axis = side == &Extent::width ? geometry.x : geometry.y;
  std::vector<float> weights(grid.result.*side);
  for (const TileSpan& span : spans) {
    ASSERT_EQ(span.source % axis.alignment, 0);
    ASSERT_EQ(span.result, span.source / axis.alignment * axis.output_step + span.kept);
    const std::int64_t beyond = grid.padded.*side - span.source - grid.tile.*side;
    ASSERT_GE(beyond, 0);
    ASSERT_GE(span.kept, geometry.exact() && span.source > 0 ? axis.margin_before : 0);
    ASSERT_GE(grid.tile_output.*side - span.kept - span.length, geometry.exact() && beyond > 0 ? axis.margin_after : 0);
    for (std::int64_t index = 0; index < span.length; ++index) weights.at(span.result + index) += span.weight(index);
  }
  for (const float weight : weights) ASSERT_NEAR(weight, 1, 1e-6);
}

TEST(TilePlanner, CoversEachPixelOnceWithTilesThatAreInPhaseAndWithinTheBudget) {
  constexpr std::size_t least_budget = 20'000;
  for (int seed = 0; seed < 500; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto axis = [&] {
      const std::int64_t alignment = draw(random, 1, 16);
      const std::int64_t scale = draw(random, 1, 4);
      return padded_axis(alignment, scale, draw(random, 0, 30));
    };
    Geometry geometry{.sizing = graph::Sizing::any, .x = axis(), .y = axis()};
    if (seed % 3 == 0) geometry.inexact = NodeRefusal{};
    const Extent picture{draw(random, 1, 900), draw(random, 1, 900)};
    const std::size_t budget = least_budget + draw(random, 0, 100'000);
    const TileGrid budgeted = image::plan_tiles(geometry, picture, pixels(budget));
    EXPECT_LE(area(budgeted.tile), budget);
    for (const TileGrid& grid : {budgeted, image::plan_tiles(geometry, picture, draw(random, 1, 300))}) {
      check_spans(geometry, grid, grid.columns, &Extent::width);
      check_spans(geometry, grid, grid.rows, &Extent::height);
    }
  }
}

TEST(TilePlanner, RunsWholeWhatFits) {
  EXPECT_EQ(image::plan_tiles(both_ways(padded_axis(16, 1, 90)), {2048, 1362}, pixels(2048UL * 1376)).size(), 1);
}

TEST(TilePlanner, ComputesNoMorePixelsThanAnySquareTilesWithinTheBudget) {
  const Geometry geometry = both_ways(padded_axis(4, 2, 18));
  const auto computed = [](const TileGrid& grid) { return std::ssize(grid) * area(grid.tile); };
  for (const Extent picture : {Extent{7680, 4320}, {1921, 1081}, {15200, 700}}) {
    for (const std::int64_t budget : {100'000, 500'000, 2'000'000}) {
      const std::int64_t chosen = computed(image::plan_tiles(geometry, picture, pixels(budget)));
      for (std::int64_t side = 200; side < 1500; side += 4) {
        const TileGrid square = image::plan_tiles(geometry, picture, side);
        if (area(square.tile) > budget) break;
        ASSERT_LE(chosen, computed(square)) << picture.width << " within " << budget << ", against " << side;
      }
    }
  }
}

TEST(TilePlanner, PlansTheLargestPictureFromAFewEstimates) {
  int estimates = 0;
  const auto bytes_for = [&](Extent tile) {
    ++estimates;
    return static_cast<std::size_t>(5'000'000 + 300 * area(tile));
  };
  const TileGrid grid = image::plan_tiles(both_ways(padded_axis(1, 1, 18)), {1 << 20, 1 << 20},
                                          {.bytes = 512 << 20, .bytes_for = bytes_for});
  EXPECT_LE(estimates, 8);
  EXPECT_GT(bytes_for(grid.tile), 500 << 20);
}

TEST(TilePlanner, SaysWhatTheSmallestTileNeeds) {
  EXPECT_TRUE(throws([] { (void)image::plan_tiles(both_ways(padded_axis(16, 1, 96)), {900, 900}, pixels(1000)); },
                     ErrorCode::out_of_memory, {"208x208"}));
}

}  // namespace
}  // namespace inframe::test
