// Writing one value into evenly spaced elements of a reference.

struct Lattice {
  u64 first[5], step[5], count[5], weight[5];
};

struct Scatter {
  Lattice lattice;
  u64 count;
  double value;
  u64 result, type, first_element, elements;
};

__device__ inline void scatter_value(const Scatter& job) {
  const Lattice& lattice = job.lattice;
  for (u64 number = thread_number(); number < job.count; number += thread_count()) {
    u64 rest = number, in_slab = -job.first_element;
#pragma unroll
    for (int axis = 4; axis >= 0; axis--) {
      in_slab +=
          (lattice.first[axis] + take_digit(rest, lattice.count[axis]) * lattice.step[axis]) *
          lattice.weight[axis];
    }
    if (in_slab < job.elements)
      store_bits(size_of((int)job.type), job.result, in_slab, encode((int)job.type, job.value));
  }
}
