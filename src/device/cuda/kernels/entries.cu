// The kernels. Each is compiled by itself, so that all can be side by side.

// BLOCKS of them are to fit a multiprocessor together.
#define KERNEL(name, Parameter, BLOCKS, ...) \
    extern "C" __global__ void __launch_bounds__(BLOCK, BLOCKS) name(Parameter job) { __VA_ARGS__(job); }

#if defined ONLY_fill
KERNEL(fill, Fill, 3, fill_frame)
#elif defined ONLY_compare
KERNEL(compare, Compare, 3, compare_plain)
#elif defined ONLY_compare_fused
KERNEL(compare_fused, CompareFused, 2, compare_steps)
#elif defined ONLY_compare_extreme
KERNEL(compare_extreme, Compare, 3, compare_extremes)
#elif defined ONLY_scatter
KERNEL(scatter, Scatter, 1, scatter_value)
#elif defined ONLY_digest
KERNEL(digest, Digest, 1, digest_words)
#elif defined ONLY_stall
KERNEL(stall, u64, 1, take_time)
#elif defined ONLY_direct_f32
KERNEL(direct_f32, Reference, 1, direct<float>)
#elif defined ONLY_direct_f64
KERNEL(direct_f64, Reference, 1, direct<double>)
#elif defined ONLY_wide_f32
KERNEL(wide_f32, Reference, 2, tiled<float, 128, 64, 2, 4>)
#elif defined ONLY_wide_f64
KERNEL(wide_f64, Reference, 2, tiled<double, 128, 64, 2, 4>)
#elif defined ONLY_narrow_f32
KERNEL(narrow_f32, Reference, 2, tiled<float, 128, 16, 1, 2>)
#elif defined ONLY_narrow_f64
KERNEL(narrow_f64, Reference, 2, tiled<double, 128, 16, 1, 2>)
#endif
