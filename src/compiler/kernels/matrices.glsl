// What the convolutions on cooperative matrices share: fp16 pixels and weights, fp32 sums. A matrix of pixels is
// MATRIX_PIXELS neighbours of one row, and a subgroup computes BLOCKS matrices of output channels for each.
// Weights: [group and block of outputs][tap][block of inputs][output][input], as fp16. With ORDERED_WEIGHTS, the last
// two are instead [invocation][element]. With SPLITS_OPERANDS, both are fp32.

#if SPLITS_OPERANDS
#include "split_operands.glsl"
#else
#include "operands.glsl"
#endif

#include "fetch.glsl"

const int IN_BLOCKS = (IN_CHANNELS + MATRIX_INPUTS - 1) / MATRIX_INPUTS;
const int OUT_BLOCKS = (OUT_CHANNELS + MATRIX_OUTPUTS - 1) / MATRIX_OUTPUTS;
const int CHUNK_BLOCKS = (CHUNK + MATRIX_INPUTS - 1) / MATRIX_INPUTS;
const int BLOCK_WORDS = MATRIX_INPUTS / 8;

Sums sums[SLOTS][BLOCKS];  // The rows that a subgroup is adding to.

void clear_sums(int slot) { LONG_LOOP for (int block = 0; block < BLOCKS; block++) sums[slot][block] = Sums(0.0); }

// A subgroup's part of its tile.
struct Share {
  uint subgroup, first_block;
  int part, channel, y, x;
};

Share find_share(Tile tile) {
  // Stating the bound lets the compiler simplify addresses.
  const uint subgroup = gl_SubgroupID % (THREADS / SUBGROUP_SIZE);
  const uint team = subgroup / SPLIT;
  const int channel = int(team % SUBGROUPS_DEEP) * BLOCKS * MATRIX_OUTPUTS;
  return Share(subgroup, tile.group * OUT_BLOCKS + min((tile.channel + channel) / MATRIX_OUTPUTS, OUT_BLOCKS - BLOCKS),
               int(subgroup % SPLIT), channel, int(team / (SUBGROUPS_DEEP * SUBGROUPS_ACROSS)) * ROWS,
               int(team / SUBGROUPS_DEEP % SUBGROUPS_ACROSS) * MATRIX_PIXELS);
}

Pixels load_pixels(Share share, int line, int tap_x, int depth) {
  const uint first = share.y * PATCH_STRIDE_Y * LINE_WORDS + share.x * PATCH_STRIDE_X * PIXEL_WORDS;
  Pixels pixels;
  const uint word = first + (line * LINE_WORDS + tap_x * DILATION_X * PIXEL_WORDS + depth * BLOCK_WORDS);
#if SPLITS_OPERANDS
  EACH_LANE(2) coopMatLoad(pixels[lane], staged, word + lane * CHUNK_PACKS, PATCH_STRIDE_X * PIXEL_WORDS, BY_PIXELS);
#else
  coopMatLoad(pixels, staged, word, PATCH_STRIDE_X * PIXEL_WORDS, BY_PIXELS);
#endif
  return pixels;
}

const int ELEMENTS = MATRIX_INPUTS * MATRIX_OUTPUTS / SUBGROUP_SIZE;

uint weights_at(uint block, int tap, int depth) { return (block * TAPS_Y * TAPS_X + tap) * IN_BLOCKS + depth; }

// An address from which load_weights() counts by constants.
uvec2 find_weights(Share share, int tap, int depth) {
  const uint own = ORDERED_WEIGHTS != 0 ? gl_SubgroupInvocationID % SUBGROUP_SIZE * ELEMENTS : 0;
  return advanced(weights, (SPLITS_OPERANDS != 0 ? 4 : 2) *
                               (weights_at(share.first_block, tap, depth) * MATRIX_INPUTS * MATRIX_OUTPUTS + own));
}

#if SPLITS_OPERANDS
#define LoadedWeights float[8]
#define load_weights(first, block, tap, depth) load_float32(first, weights_at(block, tap, depth) * SUBGROUP_SIZE)
#define as_matrix split_weights
// Wide loads, where NVIDIA's coopMatLoad() from an address takes one for each element, and Intel's for each pair.
#elif ORDERED_WEIGHTS && MATRIX_INPUTS * MATRIX_OUTPUTS > 8 * SUBGROUP_SIZE
#define LoadedWeights uvec4[ELEMENTS / 8]

LoadedWeights load_weights(uvec2 first, int block, int tap, int depth) {
  LoadedWeights loaded;
  EACH_LANE(ELEMENTS / 8)
  loaded[lane] = WordsIn(first).at[weights_at(block, tap, depth) * SUBGROUP_SIZE * (ELEMENTS / 8) + lane];
  return loaded;
}

Weights as_matrix(LoadedWeights halves) {
  Weights matrix;
  EACH_LANE(ELEMENTS) matrix[lane] = unpackFloat2x16(halves[lane / 8][lane / 2 % 4])[lane % 2];
  return matrix;
}
#elif ORDERED_WEIGHTS
#define LoadedWeights uvec4

uvec4 load_weights(uvec2 first, int block, int tap, int depth) {
  const uint index = weights_at(block, tap, depth) * SUBGROUP_SIZE;
  return ELEMENTS == 8 ? WordsIn(first).at[index] : HalfWordsIn(first).at[index].xyxy;
}

Weights as_matrix(uvec4 halves) {
  Weights matrix;
  EACH_LANE(ELEMENTS) matrix[lane] = unpackFloat2x16(halves[lane / 2])[lane % 2];
  return matrix;
}
#else
#define LoadedWeights Weights
#define as_matrix(loaded) loaded

Weights load_weights(uvec2 first, int block, int tap, int depth) {
  Weights loaded;
  coopMatLoad(loaded, WordsIn(first).at, weights_at(block, tap, depth) * MATRIX_OUTPUTS * BLOCK_WORDS, BLOCK_WORDS,
              BY_OUTPUTS);
  return loaded;
}
#endif

// The order of a matrix's elements is the driver's own, so sums reach the store through shared memory.
const uint ROW_PACKS = MATRIX_OUTPUTS / 8, MATRIX_PACKS = MATRIX_PIXELS * ROW_PACKS;

void spill(int slot, int block, uint place) {
  coopMatStore(sums[slot][block], staged, SPILL_START + place * MATRIX_PIXELS * SPILL_ROW_WORDS, SPILL_ROW_WORDS,
               BY_PIXELS);
}

// A pack of one of several spilled matrices.
struct Item {
  uint matrix, pixel, pack;
};

Item find_item(uint first_of_subgroup) {
  const uint index = first_of_subgroup + gl_SubgroupInvocationID % SUBGROUP_SIZE;
  return Item(index / MATRIX_PACKS, index / ROW_PACKS % MATRIX_PIXELS, index % ROW_PACKS);
}

float[8] spilled_pack(uint row_start, uint pack) {
  const uint word = row_start + 2 * pack;
  // Some packs read their second word first, so that neighbouring invocations use different banks.
  const uint odd = pack / (SPILL_ROW_WORDS < 8 ? 1 : 4) % 2;
  const vec4 first = uintBitsToFloat(staged[word + odd]), second = uintBitsToFloat(staged[word + 1 - odd]);
  return from_quads(odd == 0 ? first : second, odd == 0 ? second : first);
}

float[8] spilled(Item item, uint place) {
  return spilled_pack(SPILL_START + (place * MATRIX_PIXELS + item.pixel) * SPILL_ROW_WORDS, item.pack);
}

int channel_of(Share share, Item item) {
  return share.channel + int(item.matrix % BLOCKS * MATRIX_OUTPUTS + item.pack * 8);
}

void store_item(Tile tile, Share share, Item item, int row, float[8] pack) {
  store_in_tile(tile, channel_of(share, item), share.y + row, share.x + int(item.pixel), pack);
}

const int TURNS = (int(MATRIX_PACKS) + SUBGROUP_SIZE - 1) / SUBGROUP_SIZE;

#if POOLS
// 2x2 pooling. The store leaves its input in `to_pool`. An even row waits here for the row below, and the pixel to
// the right comes from another invocation. Tiles start at even rows.
float[8] upper_row[BLOCKS * TURNS];

void pool_item(Tile tile, Share share, Item item, int row, int place, bool is_real) {
  if ((row & 1) == 0) {
    EACH_LANE(8) upper_row[place][lane] = to_pool[lane];
    return;
  }
  float[8] pooled;
  EACH_LANE(8) {
    const float column = POOL(upper_row[place][lane], to_pool[lane]);
    const float neighbour = subgroupShuffleXor(column, ROW_PACKS);
    pooled[lane] = POOL(column, neighbour);
  }
  const int channel = channel_of(share, item), y = share.y + row, x = share.x + int(item.pixel);
  if (is_real && item.pixel % 2 == 1 && is_in_result(tile, channel, y, x)) {
    store_pooled(tile.picture, tile.group * OUT_CHANNELS + tile.channel + channel, (tile.y + y) >> 1, (tile.x + x) >> 1,
                 pooled);
  }
}
#endif

#if MOMENT_ROWS
#include "moments.glsl"
#endif

#if EARLY_OPERANDS
// Starts the loads of what a turn's store adds to its sums, such as a residual. Each would otherwise be waited for in
// turn.
Operands fetch_operands(Tile tile, Share share, int row, int turn) {
  Item item = find_item(turn % TURNS * SUBGROUP_SIZE);
  item.matrix = turn / TURNS;
  const int channel = min(tile.channel + channel_of(share, item), (OUT_CHANNELS - 1) / 8 * 8);
  return start_store(tile.picture, tile.group * OUT_CHANNELS + channel,
                     clamped(result_y(tile, share.y + row), out_height),
                     min(result_x(tile, share.x + int(item.pixel)), out_width - 1));
}
#endif

// A subgroup spills one matrix at a time, and takes TURNS turns to store it.
void store_turn(Tile tile, Share share, int row, int slot, int turn) {
  const int block = turn / TURNS;
  if (turn % TURNS == 0) {
    shared_subgroup_barrier();
    spill(slot, block, share.subgroup);
    shared_subgroup_barrier();
  }
  Item item = find_item(turn % TURNS * SUBGROUP_SIZE);
  const bool is_real = item.matrix == 0;
  item.matrix = block;
#if MOMENT_ROWS
  EACH_LANE(8) to_moments[lane] = 0.0;
#endif
  if (is_real) store_item(tile, share, item, row, spilled(item, share.subgroup));
#if MOMENT_ROWS
  add_moments(tile, share, item, row, block, IS_STRIP != 0 && tile.y + row == out_height - 1);
#endif
#if POOLS
  pool_item(tile, share, item, row, turn, is_real);
#endif
}

void store_row(Tile tile, Share share, int row, int slot) {
  LONG_LOOP for (int turn = 0; turn < BLOCKS * TURNS; turn++) store_turn(tile, share, row, slot, turn);
}
