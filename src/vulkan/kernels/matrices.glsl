// What the convolutions on cooperative matrices share: fp16 pixels and weights, fp32 sums. A matrix of pixels is
// MATRIX_PIXELS neighbours of one row, and a subgroup computes BLOCKS matrices of output channels for each.
// Weights: [group and block of outputs][tap][block of inputs][output][input], as fp16.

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

// A subgroup's part of its tile.
struct Share {
  uint subgroup, first_block;
  int channel, y, x;
};

Share find_share(Tile tile) {
  // Stating the bound lets the compiler simplify addresses.
  const uint subgroup = gl_SubgroupID % (THREADS / SUBGROUP_SIZE);
  const int channel = int(subgroup % SUBGROUPS_DEEP) * BLOCKS * MATRIX_OUTPUTS;
  return Share(subgroup, tile.group * OUT_BLOCKS + min((tile.channel + channel) / MATRIX_OUTPUTS, OUT_BLOCKS - BLOCKS),
               channel, int(subgroup / (SUBGROUPS_DEEP * SUBGROUPS_ACROSS)) * ROWS,
               int(subgroup / SUBGROUPS_DEEP % SUBGROUPS_ACROSS) * MATRIX_PIXELS);
}

// Starts the loads of a patch. Nothing waits for them until stage_fetched().
void fetch(Tile tile, int stage) {
  [[unroll]] for (uint i = 0; i < FETCHES; i++) {
    const uint pack = i * THREADS + gl_LocalInvocationID.x % THREADS;
    const Source source = find_source(tile, stage, pack);
    if (pack < PATCH_PACKS) fetched[i] = start_load(tile.picture, source.channel, source.y, source.x);
  }
}

void stage_fetched(Tile tile, int stage, uint patch_start) {
  [[unroll]] for (uint i = 0; i < FETCHES; i++) {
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
  coopMatLoad(factors, WordsIn(weights).at, matrix * MATRIX_OUTPUTS * BLOCK_WORDS, BLOCK_WORDS,
              gl_CooperativeMatrixLayoutColumnMajor);
  return factors;
}

// The order of a matrix's elements is the driver's own, so sums reach the store through shared memory.
void store_row(Tile tile, Share share, int row, Sums sums[BLOCKS]) {
  const uint PACKS = MATRIX_OUTPUTS / 8, MATRIX_WORDS = MATRIX_PIXELS * SPILL_ROW_WORDS;
  const uint spill = SPILL_START + share.subgroup * BLOCKS * MATRIX_WORDS;
  subgroupBarrier();
  [[unroll]] for (int block = 0; block < BLOCKS; block++) {
    coopMatStore(sums[block], staged, spill + block * MATRIX_WORDS, SPILL_ROW_WORDS,
                 gl_CooperativeMatrixLayoutRowMajor);
  }
  subgroupBarrier();
  [[unroll]] for (uint first = 0; first < BLOCKS * MATRIX_PIXELS * PACKS; first += SUBGROUP_SIZE) {
    const uint item = first + gl_SubgroupInvocationID % SUBGROUP_SIZE;
    const uint pack = item % PACKS, pixel = item / PACKS % MATRIX_PIXELS, block = item / (PACKS * MATRIX_PIXELS);
    if (block >= BLOCKS) continue;
    const uint word = spill + block * MATRIX_WORDS + pixel * SPILL_ROW_WORDS + 2 * pack;
    store_in_tile(tile, share.channel + int(block * MATRIX_OUTPUTS + pack * 8), share.y + row, share.x + int(pixel),
                  from_quads(uintBitsToFloat(staged[word]), uintBitsToFloat(staged[word + 1])));
  }
}
