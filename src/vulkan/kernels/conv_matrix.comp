// Convolution on cooperative matrices: fp16 pixels and weights, fp32 sums. A matrix of pixels is MATRIX_PIXELS
// neighbours of one row. A subgroup keeps the sums of ROWS such rows and BLOCKS blocks of output channels in registers;
// each matrix that it loads from the patch feeds every output row whose window holds it. The next patch is fetched into
// registers while this one is multiplied.
// Weights: [group and block of outputs][tap][block of inputs][output][input], as fp16.

#include "patch.glsl"

#define Pixels coopmat<float16_t, gl_ScopeSubgroup, MATRIX_PIXELS, MATRIX_INPUTS, gl_MatrixUseA>
#define Weights coopmat<float16_t, gl_ScopeSubgroup, MATRIX_INPUTS, MATRIX_OUTPUTS, gl_MatrixUseB>
#define Sums coopmat<float, gl_ScopeSubgroup, MATRIX_PIXELS, MATRIX_OUTPUTS, gl_MatrixUseAccumulator>

const int IN_BLOCKS = (IN_CHANNELS + MATRIX_INPUTS - 1) / MATRIX_INPUTS;
const int OUT_BLOCKS = (OUT_CHANNELS + MATRIX_OUTPUTS - 1) / MATRIX_OUTPUTS;
const int CHUNK_BLOCKS = (CHUNK + MATRIX_INPUTS - 1) / MATRIX_INPUTS;
const int BLOCK_WORDS = MATRIX_INPUTS / 8;
const int FETCHES = (PATCH_PACKS + THREADS - 1) / THREADS;
const int SUBGROUPS = THREADS / SUBGROUP_SIZE;

shared uvec4 staged[SHARED_WORDS];
uvec4 fetched[FETCHES];

void fetch(Tile tile, int stage) {
  [[unroll]] for (uint i = 0; i < FETCHES; i++) {
    const uint pack = i * THREADS + gl_LocalInvocationID.x;
    const Source source = find_source(tile, stage, pack);
    fetched[i] = uvec4(0);
    if (pack < PATCH_PACKS && source.lanes > 0) fetched[i] = load(tile.picture, source.channel, source.y, source.x)[0];
  }
}

void stage_fetched(Tile tile, int stage) {
  [[unroll]] for (uint i = 0; i < FETCHES; i++) {
    const uint pack = i * THREADS + gl_LocalInvocationID.x;
    if (IN_CHANNELS % 8 != 0) {
      const int lanes = find_source(tile, stage, pack).lanes;
      EACH_LANE(4) fetched[i][lane] &= lanes > 2 * lane + 1 ? 0xffffffffu : lanes > 2 * lane ? 0xffffu : 0u;
    }
    if (pack < PATCH_PACKS) staged[pack / CHUNK_PACKS * PIXEL_WORDS + pack % CHUNK_PACKS] = fetched[i];
  }
}

// The order of a matrix's elements is the driver's own, so sums reach the store through shared memory.
void store_row(Tile tile, uint subgroup, int channel, int y, int x, Sums sums[BLOCKS]) {
  const uint PACKS = MATRIX_OUTPUTS / 8, ROW_WORDS = 2 * PACKS + 1, MATRIX_WORDS = MATRIX_PIXELS * ROW_WORDS;
  const uint spill = subgroup * BLOCKS * MATRIX_WORDS;
  subgroupBarrier();
  [[unroll]] for (int block = 0; block < BLOCKS; block++) {
    coopMatStore(sums[block], staged, spill + block * MATRIX_WORDS, ROW_WORDS, gl_CooperativeMatrixLayoutRowMajor);
  }
  subgroupBarrier();
  [[unroll]] for (uint first = 0; first < BLOCKS * MATRIX_PIXELS * PACKS; first += SUBGROUP_SIZE) {
    const uint item = first + gl_SubgroupInvocationID % SUBGROUP_SIZE;
    const uint pack = item % PACKS, pixel = item / PACKS % MATRIX_PIXELS, block = item / (PACKS * MATRIX_PIXELS);
    if (block >= BLOCKS) continue;
    const uint word = spill + block * MATRIX_WORDS + pixel * ROW_WORDS + 2 * pack;
    store_in_tile(tile, channel + int(block * MATRIX_OUTPUTS + pack * 8), y, x + int(pixel),
                  from_quads(uintBitsToFloat(staged[word]), uintBitsToFloat(staged[word + 1])));
  }
}

void compute(uint workgroup) {
  const Tile tile = find_tile(workgroup);
  fetch(tile, 0);
  const uint subgroup = gl_SubgroupID % SUBGROUPS;  // Stating the bound lets the compiler simplify addresses.
  const int channel = int(subgroup % SUBGROUPS_DEEP) * BLOCKS * MATRIX_OUTPUTS;
  const int x = int(subgroup / SUBGROUPS_DEEP % SUBGROUPS_ACROSS) * MATRIX_PIXELS;
  const int y = int(subgroup / (SUBGROUPS_DEEP * SUBGROUPS_ACROSS)) * ROWS;
  const uint first_block =
      tile.group * OUT_BLOCKS + min((tile.channel + channel) / MATRIX_OUTPUTS, OUT_BLOCKS - BLOCKS);

  Sums sums[ROWS][BLOCKS];
  [[unroll]] for (int row = 0; row < ROWS; row++) {
    [[unroll]] for (int block = 0; block < BLOCKS; block++)
      sums[row][block] = Sums(0.0);
  }

  [[dont_unroll]] for (int stage = 0; stage < STAGES; stage++) {
    stage_fetched(tile, stage);
    barrier();
    if (stage + 1 < STAGES) fetch(tile, stage + 1);
    UNROLL_ON_GPU for (int step = 0; step < PATCH_TAPS_X * CHUNK_BLOCKS; step++) {
      const int tap_x = step / CHUNK_BLOCKS, depth = step % CHUNK_BLOCKS;
      Weights factors[PATCH_TAPS_Y][BLOCKS];
      [[unroll]] for (int tap_y = 0; tap_y < PATCH_TAPS_Y; tap_y++) {
        [[unroll]] for (int block = 0; block < BLOCKS; block++) {
          const uint tap = (first_block + block) * TAPS_Y * TAPS_X + first_tap_of(stage) + tap_y * TAPS_X + tap_x;
          const uint matrix = tap * IN_BLOCKS + chunk_of(stage) * CHUNK_BLOCKS + depth;
          coopMatLoad(factors[tap_y][block], WordsIn(weights).at, matrix * MATRIX_OUTPUTS * BLOCK_WORDS, BLOCK_WORDS,
                      gl_CooperativeMatrixLayoutColumnMajor);
        }
      }
      [[unroll]] for (int line = 0; line <= (ROWS - 1) * PATCH_STRIDE_Y + (PATCH_TAPS_Y - 1) * DILATION_Y; line++) {
        const uint pixel = (y * PATCH_STRIDE_Y + line) * PATCH_WIDTH + x * PATCH_STRIDE_X + tap_x * DILATION_X;
        Pixels pixels;
        coopMatLoad(pixels, staged, pixel * PIXEL_WORDS + depth * BLOCK_WORDS, PATCH_STRIDE_X * PIXEL_WORDS,
                    gl_CooperativeMatrixLayoutRowMajor);
        [[unroll]] for (int tap_y = 0; tap_y < PATCH_TAPS_Y; tap_y++) {
          const int row = sliced(line - tap_y * DILATION_Y, PATCH_STRIDE_Y);
          if (!is_within(row, ROWS)) continue;
          [[unroll]] for (int block = 0; block < BLOCKS; block++) {
            sums[row][block] = coopMatMulAdd(pixels, factors[tap_y][block], sums[row][block]);
          }
        }
      }
    }
    barrier();
  }
  [[unroll]] for (int row = 0; row < ROWS; row++)
    store_row(tile, subgroup, channel, y + row, x, sums[row]);
}
