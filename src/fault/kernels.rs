//! From the kernels that one check launched to patterns that hold for their kind in any case.

use std::collections::BTreeSet;

use cpp_demangle::{DemangleOptions, Symbol};
use itertools::Itertools;

/// Parts of the names, in lower case, of kernels that many engines run before or after their own.
const HELPERS: [&str; 17] = [
    "nchwtonhwc",
    "nhwctonchw",
    "transform",
    "transpose",
    "padding",
    "convert",
    "scalepacked",
    "scaletensor",
    "settensor",
    "splitkreduce",
    "split_k_kernel",
    "init_device_workspace",
    "folded",
    "slicec",
    "memset",
    "offsets",
    "helper",
];
/// Functions that only start what their template's first argument names.
const LAUNCHERS: [&str; 4] = ["Kernel", "Kernel2", "kernel", "device_kernel"];

/// A pattern for each of the kernels that do the work.
pub(crate) fn families(kernels: &[String]) -> BTreeSet<String> {
    at_work(kernels).into_iter().map(|(kernel, name)| pattern(kernel, &name)).collect()
}

/// The kernels that are no helpers, unless all are, each with its function's name.
fn at_work(kernels: &[String]) -> Vec<(&String, String)> {
    let named = kernels.iter().map(|kernel| (kernel, function(kernel)));
    let is_helper = |name: &str| HELPERS.iter().any(|part| name.to_lowercase().contains(part));
    let (helpers, main): (Vec<_>, Vec<_>) = named.partition(|(_, name)| is_helper(name));
    if main.is_empty() { helpers } else { main }
}

/// Whether cuDNN leaves all the work to cuBLASLt. Its own transforms around a product are work too.
pub(super) fn are_of_cublaslt(kernels: &[String]) -> bool {
    let is_its = |(kernel, _): &(&String, String)| {
        ["nvjet", "cublas", "7cutlass7Kernel2"].iter().any(|mark| kernel.contains(mark))
            && !kernel.contains("cudnn")
    };
    !kernels.is_empty() && at_work(kernels).iter().all(is_its)
}

/// The kernel's name without its namespaces, templates and parameters.
fn function(kernel: &str) -> String {
    let options = DemangleOptions::new().no_params().no_return_type();
    let symbol = Symbol::new(kernel).ok().filter(|_| kernel.starts_with("_Z"));
    let Some(whole) = symbol.and_then(|it| it.demangle_with_options(&options).ok()) else {
        return kernel.to_owned();
    };
    let paths = whole.split(['<', '>', ',']).take(2).collect_vec();
    // A launcher stands for the class that it starts, or else for its own namespace.
    let last = paths
        .iter()
        .filter(|path| paths.len() == 1 || path.len() > "double".len())
        .filter_map(|path| path.rsplit("::").next());
    let mut names = last.chain(paths[0].rsplit("::"));
    names
        .find(|name| !LAUNCHERS.contains(name) && kernel.contains(name))
        .unwrap_or(kernel)
        .to_owned()
}

/// The name up to its first type or size, which are what changes from case to case.
fn pattern(kernel: &str, name: &str) -> String {
    let is_parameter = |word: &str| {
        let digits = word.chars().filter(char::is_ascii_digit).count();
        !word.starts_with("sm")
            && (digits > 1 || word.starts_with(|c: char| c.is_ascii_digit()) || word.contains("i8"))
    };
    let mut words = name.split('_');
    // cuBLASLt spells its types with letters, straight after this word.
    let most = if name.starts_with("nvjet") { 0 } else { usize::MAX };
    let stem = words
        .next()
        .into_iter()
        .chain(words.take_while(|word| !is_parameter(word)).take(most))
        .join("_");
    let [before, after] = [kernel.starts_with(&stem), kernel.ends_with(&stem)]
        .map(|is_end| if is_end { "" } else { "*" });
    format!("{before}{stem}{after}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plumbing::wildcard;

    #[test]
    fn a_pattern_leaves_out_types_tiles_and_helpers() {
        let helper = "_ZN5cudnn19engines_precompiled16nchwToNhwcKernelIffEEvPKT_PT0_";
        for (kernel, expected, is_cublaslt) in [
            (
                "sm90_xmma_dgrad_implicit_gemm_f16f16_f16f32_f32_tilesize64x64x64_execute_kernel__5x_cudnn",
                "sm90_xmma_dgrad_implicit_gemm*",
                false,
            ),
            (
                "cudnn_generated_fort_native_sm80_convFwd_knob_21_128x128x32_4_0",
                "cudnn_generated_fort_native_sm80_convFwd_knob*",
                false,
            ),
            ("_ZN5cudnn3cnn17wgrad_alg0_engineIfLi128EEEvPKT_", "*wgrad_alg0_engine*", false),
            ("_ZN7cutlass7Kernel2I35cutlass_80_tensorop_f16_s16816gemm1EEvPT_", "*cutlass*", true),
            ("nvjet_hsh_64x8_64x16_1x1_h_bz_splitK_NTT", "nvjet*", true),
            ("_ZN8internal5gemvx6kernelIiifEEvT_", "*gemvx*", false),
            ("direct_fwd_f32_windowed", "direct_fwd*", false),
        ] {
            let kernels = [helper, kernel].map(str::to_owned);
            assert_eq!(Vec::from_iter(families(&kernels)), [expected]);
            assert!(
                wildcard(expected, kernel) && are_of_cublaslt(&kernels) == is_cublaslt,
                "{kernel}"
            );
        }
    }

    #[test]
    fn a_product_inside_winograd_does_not_put_the_blame_on_cublaslt() {
        let kernels = ["_ZN5cudnn17winograd_nonfused22winogradForwardData9x9IfEEvT_", "nvjet_hsh"];
        assert!(!are_of_cublaslt(&kernels.map(str::to_owned)));
    }
}
