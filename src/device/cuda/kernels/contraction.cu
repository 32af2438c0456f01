// A convolution as a gathered matrix product; `contraction.rs` explains the fields.

struct Lead {
  i64 stride, per_group, shift;
};

struct Sweep {
  u64 sizes[4];
  Lead window_lead;
  i64 window_steps[3];
  Lead other_lead;
  i64 other_base, other_strides[3];
};

struct Contraction {
  Sweep rows, terms;
  u64 columns, groups;
  Lead plain_column, result_column;
  i64 origin[3];
  u64 limits[3];
  i64 window_strides[3];
};

struct Reference {
  Contraction of;
  u64 window, window_type, plain, plain_type;
  // The slab, which starts as zeros.
  u64 result, first_element, elements, is_partial;
  u64 rows, terms;
  // So many blocks, or in the direct kernel threads, share the terms of one result.
  u64 splits;
  // Whether the leading axis changes fastest as rows and terms are counted.
  u64 rows_lead_first, terms_lead_first;
  // Whether neighbouring threads load neighbouring terms, rather than rows or columns.
  u64 window_by_term, plain_by_term;
  // Whether neighbouring threads of the direct kernel take neighbouring groups.
  u64 by_group;
};

__device__ inline i64 offset_of(const Lead& lead, u64 index, u64 group) {
  i64 at = (i64)index + (i64)group * lead.per_group;
  return (at >> lead.shift) * lead.stride + (at & ((1ll << lead.shift) - 1));
}

__device__ inline void coordinates(const Sweep& sweep, bool lead_first, u64 number, u64 (&at)[4]) {
  if (lead_first) at[0] = take_digit(number, sweep.sizes[0]);
  at[3] = take_digit(number, sweep.sizes[3]);
  at[2] = take_digit(number, sweep.sizes[2]);
  if (lead_first) {
    at[1] = number;
  } else {
    at[1] = take_digit(number, sweep.sizes[1]);
    at[0] = number;
  }
}

__device__ inline i64 other_offset(const Sweep& sweep, const u64 (&at)[4], u64 group) {
  i64 offset = sweep.other_base + offset_of(sweep.other_lead, at[0], group);
#pragma unroll
  for (int axis = 0; axis < 3; axis++) offset += (i64)at[axis + 1] * sweep.other_strides[axis];
  return offset;
}

template <typename T>
__device__ inline void add_result(const Reference& job, i64 index, T sum) {
  u64 in_slab = (u64)index - job.first_element;
  if (in_slab >= job.elements) return;
  T* result = (T*)job.result + in_slab;
  if (job.splits > 1) {
    atomicAdd(result, sum);
  } else {
    *result = sum;
  }
}
