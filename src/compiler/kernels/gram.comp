// The product of two matrices that share their long axis, the rows, as in attention across channels: left^T x right.
// A workgroup takes one part of the rows for a tile of the result, and its subgroups take turns at them.

#define Left coopmat<float16_t, gl_ScopeSubgroup, MATRIX_ROWS, MATRIX_DEPTH, gl_MatrixUseA>
#define Right coopmat<float16_t, gl_ScopeSubgroup, MATRIX_DEPTH, MATRIX_COLUMNS, gl_MatrixUseB>
#define Sums coopmat<float, gl_ScopeSubgroup, MATRIX_ROWS, MATRIX_COLUMNS, gl_MatrixUseAccumulator>

const int TILE_DOWN = BLOCKS_DOWN * MATRIX_ROWS, TILE_ACROSS = BLOCKS_ACROSS * MATRIX_COLUMNS;
const int TILES_ACROSS = (RIGHT_CHANNELS + TILE_ACROSS - 1) / TILE_ACROSS;
const int TILES = (LEFT_CHANNELS + TILE_DOWN - 1) / TILE_DOWN * TILES_ACROSS;
const int LEFT_PACKS = TILE_DOWN / 8, RIGHT_PACKS = TILE_ACROSS / 8, CHUNK = SUBGROUPS * MATRIX_DEPTH;
// An odd length keeps the rows in different banks.
const int ROW_WORDS = (LEFT_PACKS + RIGHT_PACKS) | 1, SUM_WORDS = MATRIX_COLUMNS / 4;

shared uvec4 staged[max(CHUNK * ROW_WORDS, SUBGROUPS * MATRIX_ROWS * SUM_WORDS)];

// Rows past the end are zeros. Channels past the end reach only results that are not stored.
#define STAGE(load, packs, channel, channels, word)                                                    \
  STAGE_LOOP for (uint done = 0; done < CHUNK * (packs); done += THREADS) {                            \
    const uint item = min(done + gl_LocalInvocationID.x, CHUNK * (packs) - 1);                         \
    const int row = int(item / (packs)), pack = int(item % (packs));                                   \
    const uvec4 halves =                                                                               \
        load(outer, min(next + row, end - 1), min((channel) + pack * 8, ((channels) - 1) / 8 * 8))[0]; \
    staged[row * ROW_WORDS + (word) + pack] = next + row < end ? halves : uvec4(0);                    \
  }

void compute(uint workgroup) {
  const uint outer = workgroup / TILES, subgroup = gl_SubgroupID % SUBGROUPS;
  const int down = int(workgroup % TILES / TILES_ACROSS) * TILE_DOWN,
            across = int(workgroup % TILES_ACROSS) * TILE_ACROSS;
  const int first = int(outer % part_count) * rows_a_part, end = min(first + rows_a_part, row_count);
  Sums sums[BLOCKS_DOWN * BLOCKS_ACROSS];
  LONG_LOOP for (int i = 0; i < BLOCKS_DOWN * BLOCKS_ACROSS; i++) sums[i] = Sums(0.0);

  [[dont_unroll]] for (int next = first; next < end; next += CHUNK) {
    STAGE(load_left, LEFT_PACKS, down, LEFT_CHANNELS, 0)
    STAGE(load_right, RIGHT_PACKS, across, RIGHT_CHANNELS, LEFT_PACKS)
    barrier();
    LONG_LOOP for (int i = 0; i < BLOCKS_DOWN * BLOCKS_ACROSS; i++) {
      const uint word = subgroup * MATRIX_DEPTH * ROW_WORDS;
      Left left;
      Right right;
      coopMatLoad(left, staged, word + i / BLOCKS_ACROSS * (MATRIX_ROWS / 8), ROW_WORDS,
                  gl_CooperativeMatrixLayoutColumnMajor);
      coopMatLoad(right, staged, word + LEFT_PACKS + i % BLOCKS_ACROSS * (MATRIX_COLUMNS / 8), ROW_WORDS,
                  gl_CooperativeMatrixLayoutRowMajor);
      sums[i] = coopMatMulAdd(left, right, sums[i]);
    }
    barrier();
  }

  const int row = int(gl_LocalInvocationID.x / (MATRIX_COLUMNS / 8)),
            pack = int(gl_LocalInvocationID.x % (MATRIX_COLUMNS / 8));
  LONG_LOOP for (int i = 0; i < BLOCKS_DOWN * BLOCKS_ACROSS; i++) {
    if (i > 0) barrier();
    coopMatStore(sums[i], staged, subgroup * MATRIX_ROWS * SUM_WORDS, SUM_WORDS, gl_CooperativeMatrixLayoutRowMajor);
    barrier();
    const ivec2 at =
        ivec2(down + i / BLOCKS_ACROSS * MATRIX_ROWS + row, across + i % BLOCKS_ACROSS * MATRIX_COLUMNS + pack * 8);
    if (row < MATRIX_ROWS && at.x < LEFT_CHANNELS && at.y < RIGHT_CHANNELS) {
      vec4 quads[2] = {vec4(0.0), vec4(0.0)};
      for (int other = 0; other < SUBGROUPS; other++) {
        EACH_LANE(2) quads[lane] += uintBitsToFloat(staged[(other * MATRIX_ROWS + row) * SUM_WORDS + 2 * pack + lane]);
      }
      store_pack(outer, at.x, at.y, from_quads(quads[0], quads[1]));
    }
  }
}
