#include "compiler/kernels/attention.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/arithmetic.hpp"

namespace inframe::compiler {
namespace {

constexpr std::int64_t bytes_a_word = 16;

void lay_out(AttentionTile& tile, const Target& target, bool matrices) {
  const std::int64_t entries_a_word = matrices ? 8 : 4;
  // An odd length keeps the rows of a table in different banks.
  const auto add = [&](std::int64_t rows, std::int64_t row_words) {
    const AttentionTile::Table table{tile.words, row_words | 1};
    tile.words += rows * table.row_words;
    return table;
  };
  tile.words = 0;
  add(tile.queries, tile.key_depth / entries_a_word);
  tile.key_table = add(tile.keys, tile.key_depth / entries_a_word);
  tile.value_table = add(tile.keys, tile.value_depth / entries_a_word);
  tile.weight_table = add(tile.queries, tile.keys / entries_a_word);
  if (!matrices) return;
  tile.score_table = add(tile.queries, (tile.keys + target.matrix->columns) / 4);
  tile.sum_table = {0, (tile.value_depth / 4) | 1};
  tile.words = std::max(tile.words, tile.queries * tile.sum_table.row_words);
}

/// The tile with the most keys, from its own down to the fewest, that the device has room for.
std::optional<AttentionTile> with_most_keys(AttentionTile tile, const Target& target, bool matrices) {
  for (; tile.keys >= tile.fewest_keys; tile.keys /= 2) {
    lay_out(tile, target, matrices);
    const std::int64_t bytes = tile.words * bytes_a_word + 4 * (2 * tile.keys + (matrices ? 0 : tile.threads));
    if (tile.keys <= tile.threads && tile.threads <= target.most_threads && bytes <= target.shared_bytes) return tile;
  }
  return std::nullopt;
}

/// `abreast` subgroups share a band of queries.
std::optional<AttentionTile> matrix_tile(const Target& target, std::int64_t abreast, std::int64_t key_depth,
                                         std::int64_t value_depth) {
  const MatrixShape& matrix = *target.matrix;
  const std::int64_t threads_a_band = abreast * target.subgroup_size;
  const std::int64_t columns = abreast * matrix.columns;
  if (threads_a_band % matrix.rows != 0) return std::nullopt;
  const std::int64_t fewest_keys = std::lcm(std::lcm(columns, matrix.depth), pack_width * threads_a_band / matrix.rows);
  for (const std::int64_t bands : {8, 4, 3, 2}) {
    // Narrow subgroups need more bands to share the loads of the keys.
    if (bands > 3 && (!target.architecture.lean || bands * threads_a_band > 2 * usual_threads)) continue;
    const AttentionTile tile{
        bands * threads_a_band,         bands * matrix.rows, 2 * fewest_keys, round_up(key_depth, matrix.depth),
        round_up(value_depth, columns), fewest_keys};
    if (const auto fitted = with_most_keys(tile, target, true)) return fitted;
  }
  return std::nullopt;
}

/// The usual tile, and after it those that take fewer registers: with fewer keys, and then with no early loads.
std::vector<AttentionTile> list_tiles(const Target& target, bool matrices, std::int64_t key_depth,
                                      std::int64_t value_depth) {
  std::vector tiles{*attention_tile(target, matrices, key_depth, value_depth)};
  tiles.front().prefetches = !target.architecture.lean;
  for (AttentionTile tile = tiles.front(); tile.keys / 2 >= tile.fewest_keys; tiles.push_back(tile)) {
    tile.keys /= 2;
    lay_out(tile, target, matrices);
  }
  if (AttentionTile late = tiles.back(); std::exchange(late.prefetches, false)) tiles.push_back(late);
  return tiles;
}

}  // namespace

std::optional<AttentionTile> attention_tile(const Target& target, bool matrices, std::int64_t key_depth,
                                            std::int64_t value_depth) {
  if (!matrices) {
    const AttentionTile tile{
        usual_threads, 32, 32, round_up(key_depth, pack_width), round_up(value_depth, pack_width), 32};
    return with_most_keys(tile, target, false);
  }
  // With few registers, each subgroup holds as few matrices of the sums as shared memory allows.
  std::int64_t abreast = 2;
  while (target.architecture.lean && abreast < target.matrix->rows && abreast * target.matrix->columns < value_depth)
    abreast *= 2;
  for (; abreast >= 2; abreast /= 2) {
    if (const auto tile = matrix_tile(target, abreast, key_depth, value_depth)) return tile;
  }
  return std::nullopt;
}

std::int64_t AttentionOperator::write_heads(const Kernel& kernel, Form rows, Form scores) const {
  const RowAccess heads(kernel, 2);
  heads.write_load("load_query", 0, rows);
  heads.write_load("load_key", 1, rows);
  heads.write_load("load_value", 2, rows);
  heads.write_load("load_factor", 3, scores);
  if (window != 0) kernel.shader.integer("window", window);
  if (window != 0 && kernel.node.inputs.size() == 5) {
    heads.write_load("load_unmasked_bias", 4, scores);
    kernel.shader.define({{"BIAS_LANES", Lanes{scores}.width()}});
    kernel.shader.add_file("attention_causal.glsl");
  } else {
    heads.write_load("load_bias", 4, scores);
  }
  // A Where has become a factor of 0, or a bias so low that it absorbs any product.
  kernel.shader.add_function("float score_of(float product, float factor, float bias)",
                             fmt::format("  return {}fma(product, factor, bias);\n",
                                         replaces_scores ? "factor == 0.0 || bias < -1e16 ? bias : " : ""));
  heads.write_store_pack();
  const std::size_t axis = kernel.graph.shape(kernel.node.output).size() - 2;
  kernel.shader.integer("query_count", kernel.graph.shape(kernel.node.output)[axis]);
  kernel.shader.integer("key_count", kernel.graph.shape(kernel.node.inputs[1])[axis]);
  return heads.count();
}

double AttentionOperator::operations(const Kernel& kernel) {
  const Shape keys = kernel.graph.shape(kernel.node.inputs[1]);
  const Shape result = kernel.graph.shape(kernel.node.output);
  return 2 * static_cast<double>(element_count({result.begin(), result.end() - 1})) *
         static_cast<double>(keys[keys.size() - 2] * (keys.back() + kernel.graph.shape(kernel.node.inputs[2]).back()));
}

Launch Attention::write(const Kernel& kernel) const {
  const Shape keys = kernel.graph.shape(kernel.node.inputs[1]);
  const Shape result = kernel.graph.shape(kernel.node.output);
  const std::vector<AttentionTile> tiles = list_tiles(kernel.target, matrices, keys.back(), result.back());
  const AttentionTile& tile = tiles.at(kernel.candidate);
  const std::int64_t heads = write_heads(kernel, matrices ? Form::halves : Form::pack, Form::entry);

  Shader& shader = kernel.shader;
  kernel.shader.define({{"KEEPS_ORDER", 1}, {"PREFETCHES", tile.prefetches}});
  const Shape bias = kernel.graph.shape(kernel.node.inputs[4]);
  shader.define({{"THREADS", tile.threads},
                 {"BIAS_BY_QUERY", bias[bias.size() - 2] > 1 || window != 0},
                 {"QUERIES", tile.queries},
                 {"KEYS", tile.keys},
                 {"KEY_DEPTH", tile.key_depth},
                 {"VALUE_DEPTH", tile.value_depth},
                 {"KEY_START", tile.key_table.start},
                 {"KEY_WORDS", tile.key_table.row_words},
                 {"VALUE_START", tile.value_table.start},
                 {"VALUE_WORDS", tile.value_table.row_words},
                 {"WEIGHT_START", tile.weight_table.start},
                 {"WEIGHT_WORDS", tile.weight_table.row_words},
                 {"SHARED_WORDS", tile.words},
                 {"MASKED_IS_ZERO", masked_is_zero}});
  if (matrices) {
    shader.define({{"SUBGROUPS", tile.threads / kernel.target.subgroup_size},
                   {"MATRIX_ROWS", kernel.target.matrix->rows},
                   {"MATRIX_COLUMNS", kernel.target.matrix->columns},
                   {"MATRIX_DEPTH", kernel.target.matrix->depth},
                   {"SCORE_START", tile.score_table.start},
                   {"SCORE_WORDS", tile.score_table.row_words},
                   {"SUM_WORDS", tile.sum_table.row_words}});
  }
  const std::int64_t query_tiles = kernel.options.divide_size(result[result.size() - 2], tile.queries);
  shader.integer("query_tiles", query_tiles);
  std::vector<std::string> names(tiles.size());
  std::ranges::transform(tiles, names.begin(), [&](const AttentionTile& each) {
    return fmt::format("attention {}x{}{}{}", each.queries, each.keys, matrices ? " on matrices" : "",
                       each.prefetches ? "" : ", lean");
  });
  return {.file = "attention.comp",
          .workgroups = heads * query_tiles,
          .candidates = names,
          .cooperative_matrices = matrices,
          .operations = operations(kernel)};
}

Launch DecodeAttention::write(const Kernel& kernel) const {
  constexpr std::int64_t most_groups = 32;
  const Shape keys = kernel.graph.shape(kernel.node.inputs[1]);
  const Shape result = kernel.graph.shape(kernel.node.output);
  const std::int64_t value_depth = kernel.graph.shape(kernel.node.inputs[2]).back();
  const std::int64_t width = divide_up(std::max(keys.back(), value_depth), pack_width);
  const std::int64_t most = std::min<std::int64_t>(kernel.target.most_threads, 2 * usual_threads);
  const std::int64_t threads = width * std::min(most / width, most_groups);
  const std::int64_t workgroups = element_count(result) / result.back();
  constexpr std::int64_t most_shared_bytes_a_thread = 64;
  kernel.access.awaits().allow(threads, workgroups, most_shared_bytes_a_thread * threads);
  const std::int64_t parts = result[result.size() - 3];
  write_heads(kernel, Form::pack, Form::entry);
  kernel.shader.define({{"THREADS", threads},
                        {"WIDTH", width},
                        {"TURNS", kernel.target.architecture.lean ? 1 : 2},
                        {"PARTS", parts},
                        {"KEY_DEPTH", keys.back()},
                        {"VALUE_DEPTH", value_depth}});
  kernel.shader.define({{"CACHED", window != 0}, {"HAS_SINKS", kernel.node.inputs.size() > 6}, {"CAPS", softcap > 0}});
  if (window == 0) kernel.shader.integer("keys_a_part", kernel.options.divide_size(keys[keys.size() - 2], parts));
  if (window != 0) RowAccess(kernel, 2).write_load("load_start", 5, Form::entry);
  if (kernel.node.inputs.size() > 6) RowAccess(kernel, 2).write_load("load_sink", 6, Form::entry);
  if (softcap > 0) kernel.shader.number("softcap", softcap);
  return {.file = "attention_decode.comp",
          .workgroups = workgroups,
          .candidates = {"attention_decode"},
          .operations = operations(kernel) / static_cast<double>(parts)};
}

}  // namespace inframe::compiler
