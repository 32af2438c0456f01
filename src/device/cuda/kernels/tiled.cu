// The tiled reference. A block multiplies ROWS x DEPTH of the window by DEPTH x COLUMNS of the
// plain operand at a time, both gathered into shared memory, and each thread keeps a patch of sums.
//
// An element's position and offset in the window are each the sum of a part from its row and a
// part from its term. Tables of those parts keep all divisions out of the loop.

// Terms in one step. The table of terms holds BLOCK of them, for several steps.
constexpr int DEPTH = 16;

// A row's or term's part of the window's three positions, each within 2^29 of 0.
struct alignas(16) Place {
  int at[3];
};

// The place of a row or term past the end: no other place brings it back inside.
constexpr int NOWHERE = -(1 << 30);

template <typename T>
struct alignas(16) Four {
  T of[4];
};

template <int COUNT>
struct Table {
  Place place[COUNT];
  i64 window[COUNT];
  // In the result for a row and in the plain operand for a term; negative past the end.
  i64 other[COUNT];
};

template <int COUNT>
__device__ inline void enter(Table<COUNT>& table, const Contraction& of, const Sweep& sweep,
                             bool is_row, bool lead_first, u64 number, bool exists, u64 group) {
  Place place = {{NOWHERE, 0, 0}};
  i64 window = 0, other = -1;
  if (exists) {
    u64 at[4];
    coordinates(sweep, lead_first, number, at);
    window = offset_of(sweep.window_lead, at[0], group);
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
      i64 position = (i64)at[axis + 1] * sweep.window_steps[axis] + (is_row ? of.origin[axis] : 0);
      place.at[axis] = (int)position;
      window += position * of.window_strides[axis];
    }
    other = other_offset(sweep, at, group);
  }
  table.place[threadIdx.x] = place;
  table.window[threadIdx.x] = window;
  table.other[threadIdx.x] = other;
}

// Loads a thread's share of a tile; an offset of -1 gives 0. With the type fixed, all loads are in
// flight together.
template <int TYPE, typename T, int COUNT>
__device__ inline void load_as(u64 address, const i64 (&offsets)[COUNT], T (&values)[COUNT]) {
  u64 bits[COUNT];
#pragma unroll
  for (int i = 0; i < COUNT; i++) {
    bits[i] = offsets[i] < 0 ? 0 : load_bits(size_of(TYPE), address, offsets[i]);
  }
#pragma unroll
  for (int i = 0; i < COUNT; i++) values[i] = decode<T>(TYPE, bits[i]);
}

template <typename T, int COUNT>
__device__ inline void load_all(int type, u64 address, const i64 (&offsets)[COUNT],
                                T (&values)[COUNT]) {
  switch (type) {
    case F64: return load_as<F64>(address, offsets, values);
    case F32: return load_as<F32>(address, offsets, values);
    case F16: return load_as<F16>(address, offsets, values);
    case BF16: return load_as<BF16>(address, offsets, values);
    case I8: return load_as<I8>(address, offsets, values);
    default: return load_as<I32>(address, offsets, values);
  }
}

// Each thread sums 4 * QUADS rows by WIDTH columns.
template <typename T, int ROWS, int COLUMNS, int QUADS, int WIDTH>
__device__ inline void tiled(const Reference& job) {
  constexpr int ROW_THREADS = ROWS / (4 * QUADS);
  constexpr int WINDOW_LOADS = ROWS * DEPTH / BLOCK, PLAIN_LOADS = COLUMNS * DEPTH / BLOCK;
  static_assert(ROW_THREADS * (COLUMNS / WIDTH) == BLOCK, "the patches make up the tile");
  // The extra Four keeps the stores of neighbouring terms out of each other's banks.
  __shared__ Four<T> window[DEPTH][ROWS / 4 + 1], plain[DEPTH][COLUMNS / 4 + 1];
  __shared__ Table<ROWS> rows;
  __shared__ Table<BLOCK> terms;
  __shared__ i64 plain_columns[COLUMNS];

  const Contraction& of = job.of;
  const int thread = threadIdx.x;
  const int own_quad = thread % ROW_THREADS, own_column = thread / ROW_THREADS * WIDTH;
  const u64 row_tiles = (job.rows + ROWS - 1) / ROWS;
  const u64 column_tiles = (of.columns + COLUMNS - 1) / COLUMNS;
  const u64 share = ((job.terms + job.splits - 1) / job.splits + DEPTH - 1) / DEPTH * DEPTH;
  const u64 first_term = blockIdx.y * share;
  const u64 end_term = first_term + share < job.terms ? first_term + share : job.terms;

  // A thread loads one term for several rows, or one row for several terms; likewise for columns.
  const bool by_term = job.window_by_term;
  const int fixed = thread % (by_term ? DEPTH : ROWS), moving = thread / (by_term ? DEPTH : ROWS);
  const int hop = BLOCK / (by_term ? DEPTH : ROWS);

  for (u64 tile = blockIdx.x; tile < row_tiles * column_tiles * of.groups; tile += gridDim.x) {
    u64 rest = tile;
    const u64 first_column = take_digit(rest, column_tiles) * COLUMNS;
    const u64 row = take_digit(rest, row_tiles) * ROWS + thread, group = rest;
    __syncthreads();
    if (thread < ROWS) enter(rows, of, of.rows, true, job.rows_lead_first, row, row < job.rows, group);
    if (thread < COLUMNS) {
      u64 column = first_column + thread;
      plain_columns[thread] = column < of.columns ? offset_of(of.plain_column, column, group) : -1;
    }
    if (job.is_partial) {
      // The result's index grows with the column, so a row's ends tell whether it meets the slab.
      bool meets = false;
      if (thread < ROWS && row < job.rows) {
        u64 lowest = rows.other[thread] + offset_of(of.result_column, first_column, group);
        u64 highest = lowest + (COLUMNS - 1) * of.result_column.stride;
        meets = lowest < job.first_element + job.elements && highest >= job.first_element;
      }
      if (!__syncthreads_or(meets)) continue;
    }

    T sums[4 * QUADS][WIDTH] = {};
    for (u64 term = first_term; term < end_term; term += DEPTH) {
      const int base = (int)((term - first_term) % BLOCK);
      if (base == 0) {
        u64 number = term + thread;
        enter(terms, of, of.terms, false, job.terms_lead_first, number, number < end_term, group);
        __syncthreads();
      }

      const Place place = by_term ? terms.place[base + fixed] : rows.place[fixed];
      const i64 offset = by_term ? terms.window[base + fixed] : rows.window[fixed];
      const Place* places = by_term ? rows.place : terms.place + base;
      const i64* offsets = by_term ? rows.window : terms.window + base;
      i64 window_offsets[WINDOW_LOADS], plain_offsets[PLAIN_LOADS];
#pragma unroll
      for (int i = 0; i < WINDOW_LOADS; i++) {
        const Place other = places[moving + i * hop];
        bool inside = true;
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
          inside &= (u32)place.at[axis] + (u32)other.at[axis] < (u32)of.limits[axis];
        }
        window_offsets[i] = inside ? offset + offsets[moving + i * hop] : -1;
      }
      int plain_terms[PLAIN_LOADS], plain_places[PLAIN_LOADS];
#pragma unroll
      for (int i = 0; i < PLAIN_LOADS; i++) {
        const int number = thread + i * BLOCK;
        plain_terms[i] = job.plain_by_term ? number % DEPTH : number / COLUMNS;
        plain_places[i] = job.plain_by_term ? number / DEPTH : number % COLUMNS;
        i64 of_term = terms.other[base + plain_terms[i]], of_column = plain_columns[plain_places[i]];
        plain_offsets[i] = (of_term | of_column) < 0 ? -1 : of_term + of_column;
      }

      T window_values[WINDOW_LOADS], plain_values[PLAIN_LOADS];
      load_all((int)job.window_type, job.window, window_offsets, window_values);
      load_all((int)job.plain_type, job.plain, plain_offsets, plain_values);
#pragma unroll
      for (int i = 0; i < WINDOW_LOADS; i++) {
        const int other = moving + i * hop;
        ((T*)window[by_term ? fixed : other])[by_term ? other : fixed] = window_values[i];
      }
#pragma unroll
      for (int i = 0; i < PLAIN_LOADS; i++) {
        ((T*)plain[plain_terms[i]])[plain_places[i]] = plain_values[i];
      }
      __syncthreads();

#pragma unroll
      for (int k = 0; k < DEPTH; k++) {
        T b[WIDTH];
#pragma unroll
        for (int j = 0; j < WIDTH; j++) b[j] = plain[k][own_column / 4].of[own_column % 4 + j];
#pragma unroll
        for (int quad = 0; quad < QUADS; quad++) {
          const Four<T> a = window[k][own_quad + quad * ROW_THREADS];
#pragma unroll
          for (int i = 0; i < 4; i++) {
#pragma unroll
            for (int j = 0; j < WIDTH; j++) sums[4 * quad + i][j] += a.of[i] * b[j];
          }
        }
      }
      __syncthreads();
    }

    if (first_term >= end_term) continue;
#pragma unroll
    for (int j = 0; j < WIDTH; j++) {
      const u64 column = first_column + own_column + j;
      const i64 of_column = offset_of(of.result_column, column, group);
#pragma unroll
      for (int i = 0; i < 4 * QUADS; i++) {
        const i64 of_row = rows.other[(own_quad + i / 4 * ROW_THREADS) * 4 + i % 4];
        if (column < of.columns && of_row >= 0) add_result(job, of_row + of_column, sums[i][j]);
      }
    }
  }
}
