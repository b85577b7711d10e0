// What the convolutions on cooperative matrices share: fp16 pixels and weights, fp32 sums. A matrix of pixels is
// MATRIX_PIXELS neighbours of one row, and a subgroup computes BLOCKS matrices of output channels for each.
// Weights: [group and block of outputs][tap][block of inputs][output][input], as fp16. With ORDERED_WEIGHTS, the last
// two are instead [invocation][element].

#include "patch.glsl"

#define Pixels coopmat<float16_t, gl_ScopeSubgroup, MATRIX_PIXELS, MATRIX_INPUTS, gl_MatrixUseA>
#define Weights coopmat<float16_t, gl_ScopeSubgroup, MATRIX_INPUTS, MATRIX_OUTPUTS, gl_MatrixUseB>
#define Sums coopmat<float, gl_ScopeSubgroup, MATRIX_PIXELS, MATRIX_OUTPUTS, gl_MatrixUseAccumulator>

const int IN_BLOCKS = (IN_CHANNELS + MATRIX_INPUTS - 1) / MATRIX_INPUTS;
const int OUT_BLOCKS = (OUT_CHANNELS + MATRIX_OUTPUTS - 1) / MATRIX_OUTPUTS;
const int CHUNK_BLOCKS = (CHUNK + MATRIX_INPUTS - 1) / MATRIX_INPUTS;
const int BLOCK_WORDS = MATRIX_INPUTS / 8;
const int PATCH_WORDS = PATCH_WIDTH * PATCH_HEIGHT * PIXEL_WORDS;
const int FETCHES = (PATCH_PACKS + THREADS - 1) / THREADS;

// Patches, and from SPILL_START on the sums on their way to the store.
shared uvec4 staged[SHARED_WORDS];
Fetched fetched[FETCHES];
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

// Starts the loads of a patch. Nothing waits for them until stage_fetched().
void fetch(Tile tile, int stage) {
  LONG_LOOP for (uint i = 0; i < FETCHES; i++) {
    const uint pack = i * THREADS + gl_LocalInvocationID.x % THREADS;
    const Source source = find_source(tile, stage, pack);
    if (pack < PATCH_PACKS) fetched[i] = start_load(tile.picture, source.channel, source.y, source.x);
  }
}

void stage_fetched(Tile tile, int stage, uint patch_start) {
  LONG_LOOP for (uint i = 0; i < FETCHES; i++) {
    const uint pack = i * THREADS + gl_LocalInvocationID.x % THREADS;
    if (pack >= PATCH_PACKS) continue;
    const Source source = find_source(tile, stage, pack);
    uvec4 halves = finish_load(fetched[i], tile.picture, source.channel, source.y, source.x);
    if (IN_CHANNELS % 8 == 0) {
      halves = source.lanes > 0 ? halves : uvec4(0);
    } else {
      EACH_LANE(4) halves[lane] &= source.lanes > 2 * lane + 1 ? 0xffffffffu : source.lanes > 2 * lane ? 0xffffu : 0u;
    }
    staged[patch_start + pack / CHUNK_PACKS * PIXEL_WORDS + pack % CHUNK_PACKS] = halves;
  }
}

Pixels load_pixels(Share share, uint patch_start, int line, int tap_x, int depth) {
  const uint first = (share.y * PATCH_STRIDE_Y * PATCH_WIDTH + share.x * PATCH_STRIDE_X) * PIXEL_WORDS + patch_start;
  Pixels pixels;
  coopMatLoad(pixels, staged, first + ((line * PATCH_WIDTH + tap_x * DILATION_X) * PIXEL_WORDS + depth * BLOCK_WORDS),
              PATCH_STRIDE_X * PIXEL_WORDS, gl_CooperativeMatrixLayoutRowMajor);
  return pixels;
}

Weights load_weights(Share share, int block, int tap, int depth) {
  const uint matrix = ((share.first_block + block) * TAPS_Y * TAPS_X + tap) * IN_BLOCKS + depth;
  Weights factors;
#if ORDERED_WEIGHTS
  // One wide load, where NVIDIA's coopMatLoad() from an address takes one for each element.
  const int ELEMENTS = MATRIX_INPUTS * MATRIX_OUTPUTS / SUBGROUP_SIZE;
  const uint own = matrix * SUBGROUP_SIZE + gl_SubgroupInvocationID % SUBGROUP_SIZE;
  const uvec4 halves = ELEMENTS == 8 ? WordsIn(weights).at[own] : HalfWordsIn(weights).at[own].xyxy;
  EACH_LANE(ELEMENTS) factors[lane] = unpackFloat2x16(halves[lane / 2])[lane % 2];
#else
  coopMatLoad(factors, WordsIn(weights).at, matrix * MATRIX_OUTPUTS * BLOCK_WORDS, BLOCK_WORDS,
              gl_CooperativeMatrixLayoutColumnMajor);
#endif
  return factors;
}

// The order of a matrix's elements is the driver's own, so sums reach the store through shared memory.
const uint ROW_PACKS = MATRIX_OUTPUTS / 8, MATRIX_PACKS = MATRIX_PIXELS * ROW_PACKS;

void spill(int slot, int block, uint place) {
  coopMatStore(sums[slot][block], staged, SPILL_START + place * MATRIX_PIXELS * SPILL_ROW_WORDS, SPILL_ROW_WORDS,
               gl_CooperativeMatrixLayoutRowMajor);
}

// A pack of one of several spilled matrices.
struct Item {
  uint matrix, pixel, pack;
};

Item find_item(uint first_of_subgroup) {
  const uint index = first_of_subgroup + gl_SubgroupInvocationID % SUBGROUP_SIZE;
  return Item(index / MATRIX_PACKS, index / ROW_PACKS % MATRIX_PIXELS, index % ROW_PACKS);
}

float[8] spilled(Item item, uint first_place) {
  const uint word =
      SPILL_START + ((first_place + item.matrix) * MATRIX_PIXELS + item.pixel) * SPILL_ROW_WORDS + 2 * item.pack;
  return from_quads(uintBitsToFloat(staged[word]), uintBitsToFloat(staged[word + 1]));
}

int channel_of(Share share, Item item) {
  return share.channel + int(item.matrix % BLOCKS * MATRIX_OUTPUTS + item.pack * 8);
}

void store_item(Tile tile, Share share, Item item, int row, float[8] pack) {
  store_in_tile(tile, channel_of(share, item), share.y + row, share.x + int(item.pixel), pack);
}

#if POOLS
// 2x2 pooling. The store leaves its input in `to_pool`. An even row waits here for the row below, and the pixel to
// the right comes from another invocation. Tiles start at even rows.
float[8] upper_row[TURNS];

void pool_item(Tile tile, Share share, Item item, int row, uint turn) {
  if ((row & 1) == 0) {
    EACH_LANE(8) upper_row[turn][lane] = to_pool[lane];
    return;
  }
  float[8] pooled;
  EACH_LANE(8) {
    const float column = POOL(upper_row[turn][lane], to_pool[lane]);
    const float neighbour = subgroupShuffleXor(column, ROW_PACKS);
    pooled[lane] = POOL(column, neighbour);
  }
  const int channel = channel_of(share, item), y = share.y + row, x = share.x + int(item.pixel);
  if (item.matrix < BLOCKS && item.pixel % 2 == 1 && is_in_result(tile, channel, y, x)) {
    store_pooled(tile.picture, tile.group * OUT_CHANNELS + tile.channel + channel, (tile.y + y) >> 1, (tile.x + x) >> 1,
                 pooled);
  }
}
#endif

void store_turn(Tile tile, Share share, int row, uint turn) {
  const Item item = find_item(turn * SUBGROUP_SIZE);
  if (item.matrix < BLOCKS) store_item(tile, share, item, row, spilled(item, share.subgroup * BLOCKS));
#if POOLS
  pool_item(tile, share, item, row, turn);
#endif
}

void shared_subgroup_barrier() {
  controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
}

void store_row(Tile tile, Share share, int row, int slot) {
  shared_subgroup_barrier();
  LONG_LOOP for (int block = 0; block < BLOCKS; block++) spill(slot, block, share.subgroup * BLOCKS + block);
  shared_subgroup_barrier();
  EACH_TURN(turn, store_turn(tile, share, row, turn))
}
