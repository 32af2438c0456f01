//! The kernels' source, compiled and loaded.

use std::{sync::Arc, thread};

use super::arguments::{Compare, CompareFused, Digest, Fill, Reference, Scatter};
use crate::device::{
    DeviceError,
    cuda::{
        driver::{Function, Gpu},
        nvrtc::Nvrtc,
    },
};

/// Each file uses only those before it.
const SOURCE: &str = concat!(
    include_str!("../../../oracle/oracle.h"),
    include_str!("half.cu"),
    include_str!("elements.cu"),
    include_str!("fill.cu"),
    include_str!("compare.cu"),
    include_str!("scatter.cu"),
    include_str!("contraction.cu"),
    include_str!("direct.cu"),
    include_str!("tiled.cu"),
    include_str!("stall.cu"),
    include_str!("entries.cu"),
);

/// Threads in every block, as in `elements.cu`.
pub(super) const BLOCK: u64 = 256;

/// Declares each kernel with the type of its one parameter, which has the same name in C++.
macro_rules! kernels {
    ($($name:ident($parameter:ty),)*) => {
        /// Our kernels on one GPU.
        pub(in crate::device) struct CompiledKernels {
            $(pub(super) $name: Function<$parameter>,)*
        }

        impl CompiledKernels {
            pub fn load(gpu: &Arc<Gpu>, images: Images) -> Result<Self, DeviceError> {
                let mut modules = images.0.iter().map(|image| gpu.load(image));
                let mut next = || modules.next().expect("each kernel has its image");
                // SAFETY: the test below holds each declaration against the source, and the
                // kernels touch only the device addresses that they are given.
                Ok(unsafe { Self { $($name: next()?.function(stringify!($name), BLOCK as u32)?,)* } })
            }
        }

        const NAMES: &[&str] = &[$(stringify!($name),)*];

        #[cfg(test)]
        const DECLARED: &[(&str, &str, usize)] =
            &[$((stringify!($name), stringify!($parameter), size_of::<$parameter>()),)*];
    };
}

kernels! {
    fill(Fill), compare(Compare), compare_fused(CompareFused), compare_extreme(Compare),
    scatter(Scatter),
    digest(Digest), stall(u64),
    direct_f32(Reference), narrow_f32(Reference), wide_f32(Reference),
    direct_f64(Reference), narrow_f64(Reference), wide_f64(Reference),
}

/// What NVRTC has made of each kernel, in the order of their declaration.
pub(in crate::device) struct Images(Vec<Vec<u8>>);

impl Images {
    pub fn compile(nvrtc: &Nvrtc, sm: u32) -> Result<Self, DeviceError> {
        // Not on rayon's threads: a worker has only its share of them, and the first to come compiles for all.
        thread::scope(|scope| {
            let start = |name| scope.spawn(move || nvrtc.compile(&source_of(name), sm));
            let threads = Vec::from_iter(NAMES.iter().copied().map(start));
            threads
                .into_iter()
                .map(|thread| thread.join().expect("a panic ends the worker"))
                .collect::<Result<_, _>>()
                .map(Self)
        })
    }
}

fn source_of(name: &str) -> String {
    format!("#define ONLY_{name}\n{SOURCE}")
}

#[cfg(test)]
mod tests {
    use super::{DECLARED, Nvrtc, source_of};
    use crate::oracle::Tally;

    #[test]
    #[ignore = "needs NVRTC, but no GPU"]
    fn nvrtc_compiles_the_kernels_with_the_parameters_that_rust_declares() {
        let nvrtc = Nvrtc::load().unwrap();
        for (name, parameter, size) in DECLARED {
            let mut source = source_of(name);
            source += &format!("static_assert(sizeof(Tally) == {});\n", size_of::<Tally>());
            source += &format!("static_assert(sizeof({parameter}) == {size});\n");
            source +=
                &format!("static_assert(sizeof(static_cast<void (*)({parameter})>({name})));\n");
            for sm in [75, 90] {
                let image = nvrtc.compile(&source, sm);
                assert!(image.unwrap_or_else(|error| panic!("{error}")).starts_with(b"\x7fELF"));
            }
        }
    }
}
