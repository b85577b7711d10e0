// The two products of attention.comp on cooperative matrices. Subgroups take the matrices of each result in turn, and
// hand them on through shared memory, since the order of a matrix's elements is the driver's own.

#define Pack uvec4[1]
#define Left coopmat<float16_t, gl_ScopeSubgroup, MATRIX_ROWS, MATRIX_DEPTH, gl_MatrixUseA>
#define Right coopmat<float16_t, gl_ScopeSubgroup, MATRIX_DEPTH, MATRIX_COLUMNS, gl_MatrixUseB>
#define Sums coopmat<float, gl_ScopeSubgroup, MATRIX_ROWS, MATRIX_COLUMNS, gl_MatrixUseAccumulator>
#define BY_ROWS gl_CooperativeMatrixLayoutRowMajor

// A subgroup keeps to one band of queries, which it shares with ABREAST - 1 others.
const int BANDS = QUERIES / MATRIX_ROWS, ABREAST = SUBGROUPS / BANDS;
const int SCORE_MATRICES = KEYS / MATRIX_COLUMNS / ABREAST, SUM_MATRICES = VALUE_DEPTH / MATRIX_COLUMNS / ABREAST;

Sums sums[SUM_MATRICES];

uint first_row() { return gl_SubgroupID % BANDS * MATRIX_ROWS; }
uint first_column(int matrix) { return (matrix * ABREAST + gl_SubgroupID / BANDS % ABREAST) * MATRIX_COLUMNS; }

Pack as_pack(float[8] entries) { return Pack(to_halves(entries)); }
void put(uint row_start, uint pack, Pack halves) { staged[row_start + pack] = halves[0]; }

void find_share() {
  query = (gl_SubgroupID % SUBGROUPS * (THREADS / SUBGROUPS) + gl_SubgroupInvocationID) / PARTS;
  part = gl_SubgroupInvocationID % PARTS;
}

// The sum or the maximum over the parts of a query.
float across_parts(float own, bool maximum) {
  [[unroll]] for (int bit = 0; bit < findLSB(PARTS); bit++) {
    const float other = subgroupShuffleXor(own, 1u << bit);
    own = maximum ? max(own, other) : own + other;
  }
  return own;
}

void clear_sums() { LONG_LOOP for (int matrix = 0; matrix < SUM_MATRICES; matrix++) sums[matrix] = Sums(0.0); }

// Keeps the compiler from putting off the loads before it.
void start_loads() { shared_subgroup_barrier(); }

#define load_queries(matrix, block) \
  coopMatLoad(matrix, staged, first_row() * KEY_WORDS + block * (MATRIX_DEPTH / 8), KEY_WORDS, BY_ROWS)

#if PREFETCHES
#define BLOCK_LOOP LONG_LOOP
Left queries[KEY_DEPTH / MATRIX_DEPTH];
#define queries_of(block) queries[block]

void take_queries() {
  LONG_LOOP for (uint block = 0; block < KEY_DEPTH / MATRIX_DEPTH; block++) load_queries(queries[block], block);
}
#else
#define BLOCK_LOOP [[dont_unroll]]
Left queries_of(uint block) {
  Left matrix;
  load_queries(matrix, block);
  return matrix;
}

void take_queries() {}
#endif

void multiply_keys() {
  Sums products[SCORE_MATRICES];
  LONG_LOOP for (int matrix = 0; matrix < SCORE_MATRICES; matrix++) products[matrix] = Sums(0.0);
  BLOCK_LOOP for (uint block = 0; block < KEY_DEPTH / MATRIX_DEPTH; block++) {
    const uint word = block * (MATRIX_DEPTH / 8);
    LONG_LOOP for (int matrix = 0; matrix < SCORE_MATRICES; matrix++) {
      Right keys;
      coopMatLoad(keys, staged, KEY_START + first_column(matrix) * KEY_WORDS + word, KEY_WORDS,
                  gl_CooperativeMatrixLayoutColumnMajor);
      products[matrix] = coopMatMulAdd(queries_of(block), keys, products[matrix]);
    }
  }
  LONG_LOOP for (int matrix = 0; matrix < SCORE_MATRICES; matrix++) {
    coopMatStore(products[matrix], staged, SCORE_START + first_row() * SCORE_WORDS + first_column(matrix) / 4,
                 SCORE_WORDS, BY_ROWS);
  }
}

void read_scores() {
  [[unroll]] for (int pack = 0; pack < OWN_PACKS; pack++) {
    scores[pack] = floats_at(SCORE_START + query * SCORE_WORDS + (pack * PARTS + part) * 2);
  }
}

// Beside the scores lies a matrix in which each query's row is its factor.
void shrink_sums(float factor) {
  for (uint word = part; word < MATRIX_COLUMNS / 4; word += PARTS) {
    staged[SCORE_START + KEYS / 4 + query * SCORE_WORDS + word] = uvec4(floatBitsToUint(factor));
  }
}

#if PREFETCHES
void multiply_values() {
  Sums factors;
  coopMatLoad(factors, staged, SCORE_START + KEYS / 4 + first_row() * SCORE_WORDS, SCORE_WORDS, BY_ROWS);
  LONG_LOOP for (int matrix = 0; matrix < SUM_MATRICES; matrix++) sums[matrix] = sums[matrix] * factors;
  LONG_LOOP for (uint block = 0; block < KEYS / MATRIX_DEPTH; block++) {
    Left weights;
    coopMatLoad(weights, staged, WEIGHT_START + first_row() * WEIGHT_WORDS + block * (MATRIX_DEPTH / 8), WEIGHT_WORDS,
                BY_ROWS);
    LONG_LOOP for (int matrix = 0; matrix < SUM_MATRICES; matrix++) {
      Right values;
      coopMatLoad(values, staged, VALUE_START + block * MATRIX_DEPTH * VALUE_WORDS + first_column(matrix) / 8,
                  VALUE_WORDS, BY_ROWS);
      sums[matrix] = coopMatMulAdd(weights, values, sums[matrix]);
    }
  }
}
#else
// One matrix at a time, since Intel's compiler copies all that a loop adds to.
void multiply_values() {
  LONG_LOOP for (int matrix = 0; matrix < SUM_MATRICES; matrix++) {
    Sums total;
    coopMatLoad(total, staged, SCORE_START + KEYS / 4 + first_row() * SCORE_WORDS, SCORE_WORDS, BY_ROWS);
    total = total * sums[matrix];
    [[dont_unroll]] for (uint block = 0; block < KEYS / MATRIX_DEPTH + (pushed[0] >> 31); block++) {
      Left weights;
      Right values;
      coopMatLoad(weights, staged, WEIGHT_START + first_row() * WEIGHT_WORDS + block * (MATRIX_DEPTH / 8), WEIGHT_WORDS,
                  BY_ROWS);
      coopMatLoad(values, staged, VALUE_START + block * MATRIX_DEPTH * VALUE_WORDS + first_column(matrix) / 8,
                  VALUE_WORDS, BY_ROWS);
      total = coopMatMulAdd(weights, values, total);
    }
    sums[matrix] = total;
  }
}
#endif

// The sums take the place of all the tables.
void finish_sums() {
  barrier();
  LONG_LOOP for (int matrix = 0; matrix < SUM_MATRICES; matrix++) {
    coopMatStore(sums[matrix], staged, first_row() * SUM_WORDS + first_column(matrix) / 4, SUM_WORDS, BY_ROWS);
  }
  barrier();
}

float[8] summed(uint own) { return floats_at(query * SUM_WORDS + (own * PARTS + part) * 2); }
