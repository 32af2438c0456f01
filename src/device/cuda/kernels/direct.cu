// The reference for shapes too thin to fill a tile, and for axes too long for its 32-bit positions.
//
// One thread sums a result, or several share one and take every `splits`-th term. Those are whole
// warps, unless it is the groups that lie side by side in memory.

template <typename T>
__device__ inline void direct(const Reference& job) {
  const Contraction& of = job.of;
  const int window_type = (int)job.window_type, plain_type = (int)job.plain_type;
  const int window_size = size_of(window_type), plain_size = size_of(plain_type);
  u64 step[4];
  coordinates(of.terms, false, job.splits, step);

  const u64 threads = job.rows * of.columns * of.groups * job.splits;
  for (u64 thread = thread_number(); thread < threads; thread += thread_count()) {
    u64 rest = thread, row[4], term[4];
    const u64 first = take_digit(rest, job.by_group ? of.groups : job.splits);
    coordinates(of.rows, false, take_digit(rest, job.rows), row);
    const u64 column = take_digit(rest, of.columns);
    const u64 group = job.by_group ? first : rest, split = job.by_group ? rest : first;
    const i64 index = other_offset(of.rows, row, group) + offset_of(of.result_column, column, group);
    if ((u64)index - job.first_element >= job.elements) continue;

    const i64 window_base = offset_of(of.rows.window_lead, row[0], group);
    const i64 plain_base = offset_of(of.plain_column, column, group);
    i64 corner[3];
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
      corner[axis] = of.origin[axis] + (i64)row[axis + 1] * of.rows.window_steps[axis];
    }

    T sum = 0;
    for (coordinates(of.terms, false, split, term); term[0] < of.terms.sizes[0];) {
      i64 window = window_base + offset_of(of.terms.window_lead, term[0], group);
      bool inside = true;
#pragma unroll
      for (int axis = 0; axis < 3; axis++) {
        i64 position = corner[axis] + (i64)term[axis + 1] * of.terms.window_steps[axis];
        inside &= (u64)position < of.limits[axis];
        window += position * of.window_strides[axis];
      }
      if (inside) {
        u64 a = load_bits(window_size, job.window, window);
        u64 b = load_bits(plain_size, job.plain, plain_base + other_offset(of.terms, term, group));
        sum += decode<T>(window_type, a) * decode<T>(plain_type, b);
      }
      u64 carry = 0;
#pragma unroll
      for (int axis = 3; axis > 0; axis--) {
        term[axis] += step[axis] + carry;
        carry = term[axis] >= of.terms.sizes[axis];
        if (carry) term[axis] -= of.terms.sizes[axis];
      }
      term[0] += step[0] + carry;
    }
    const bool by_warp = job.splits > 1 && !job.by_group;
    if (by_warp) sum = warp_sum(sum);
    if (!by_warp || split % 32 == 0) add_result(job, index, sum);
  }
}
