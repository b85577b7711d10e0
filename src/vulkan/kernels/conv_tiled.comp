// Convolution in fp32 arithmetic. An invocation keeps the sums of ROWS pixels, one above the other, and eight output
// channels in registers. Pixels come from the patch; weights come from memory, the same for neighbouring invocations.
// Weights: [group and pack of outputs][tap][quad of inputs][output][input], as fp32.

#include "patch.glsl"

const int IN_QUADS = (IN_CHANNELS + 3) / 4, OUT_PACKS = (OUT_CHANNELS + 7) / 8;
const int CHUNK_QUADS = IN_QUADS > 1 ? 2 : 1;
const int PATCH_PACKS = PATCH_HEIGHT * LINE_PACKS;
const int PACK_THREADS = TILE_WIDTH * TILE_HEIGHT / ROWS;

shared vec4 staged[CHUNK_QUADS][PATCH_PACKS];

void stage_patch(Tile tile, int stage) {
  for (uint pack = gl_LocalInvocationID.x; pack < PATCH_PACKS; pack += THREADS) {
    const Source source = clamped(find_source(tile, stage, pack / LINE_PACKS, pack % LINE_PACKS));
    float[8] values = load(tile.picture, source.channel, source.y, source.x);
    EACH_LANE(8) values[lane] = lane < source.lanes ? values[lane] : 0.0;
    [[unroll]] for (int quad = 0; quad < CHUNK_QUADS; quad++)
      staged[quad][pack] = quad_of(values, 4 * quad);
  }
}

void compute(uint workgroup) {
  const Tile tile = find_tile(workgroup);
  const uint thread = gl_LocalInvocationID.x;
  const int x = int(thread % TILE_WIDTH), y = int(thread % PACK_THREADS / TILE_WIDTH) * ROWS;
  const int channel = int(thread / PACK_THREADS) * 8;
  const int block = tile.group * OUT_PACKS + min((tile.channel + channel) / 8, OUT_PACKS - 1);

  float sums[ROWS][8];
  [[unroll]] for (int row = 0; row < ROWS; row++)
    EACH_LANE(8) sums[row][lane] = 0.0;

  [[dont_unroll]] for (int stage = 0; stage < STAGES; stage++) {
    if (stage > 0) barrier();
    stage_patch(tile, stage);
    barrier();
    const int first_quad = chunk_of(stage) * 2, quads = IN_QUADS % 2 == 0 ? 2 : min(IN_QUADS - first_quad, 2);
    [[dont_unroll]] for (uint tap = 0; tap < PATCH_TAPS_Y * PATCH_TAPS_X; tap++) {
      const uint pixel = (y * PATCH_STRIDE_Y + tap / PATCH_TAPS_X * DILATION_Y) * PATCH_WIDTH + x * PATCH_STRIDE_X +
                         tap % PATCH_TAPS_X * DILATION_X;
      const uint first = ((block * TAPS_Y * TAPS_X + first_tap_of(stage) + tap) * IN_QUADS + first_quad) * 8;
      for (int quad = 0; quad < quads; quad++) {
        vec4 factors[8];
        EACH_LANE(8) factors[lane] = QuadsIn(weights).at[first + quad * 8 + lane];
        [[unroll]] for (int row = 0; row < ROWS; row++) {
          const vec4 inputs = staged[quad][pixel + row * PATCH_STRIDE_Y * PATCH_WIDTH];
          [[unroll]] for (int i = 0; i < 4; i++)
            EACH_LANE(8) sums[row][lane] = fma(inputs[i], factors[lane][i], sums[row][lane]);
        }
      }
    }
  }
  [[unroll]] for (int row = 0; row < ROWS; row++)
    store_in_tile(tile, channel, y + row, x, sums[row]);
}
