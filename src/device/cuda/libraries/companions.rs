//! The libraries of CUDA that cuDNN asks the loader for by bare name, once an engine needs them.

use std::path::{Path, PathBuf};

use super::{
    nvrtc::{nvrtc_package, open_with_builtins},
    places::{self, find_in},
    shared::{Shared, functions},
};
use crate::{conv::Version, outcome::LibraryFile};

functions! {
    struct Cublaslt {
        fn cublasLtGetVersion() -> usize;
    }
}

/// Loads NVRTC and cuBLASLt, of the major version of CUDA that cuDNN was built for, and names the
/// second.
pub(super) fn open_companions(
    cudnn: &Path,
    cuda_major: usize,
) -> Result<Option<LibraryFile>, String> {
    let lacks = |what: &str, package: &str, error: String| {
        format!(
            "{} is built for CUDA {cuda_major}, and {what}, which cannot be loaded ({error}). \
             Looked beside it and in:\n{}\nInstall it with `pip install {package}` or with the \
             CUDA {cuda_major} toolkit, or add its folder to LD_LIBRARY_PATH.",
            cudnn.display(),
            places::searched(),
        )
    };
    let name = format!("libnvrtc.so.{cuda_major}");
    let nvrtc = open_with_builtins(&companion(cudnn, &name)).map(drop).map_err(|error| {
        let what = format!("its engines that compile at run time need NVRTC {cuda_major}");
        lacks(&what, nvrtc_package(cuda_major), error)
    });

    // An engine that finds no cuBLASLt aborts the process, which would look like a crash of cuDNN's.
    let name = format!("libcublasLt.so.{cuda_major}");
    let package = if cuda_major == 12 { "nvidia-cublas-cu12" } else { "nvidia-cublas" };
    let library = Shared::open(&companion(cudnn, &name))
        .map_err(|error| lacks("needs cuBLASLt", package, error))?;
    // SAFETY: the function takes nothing and needs no GPU.
    let number =
        Cublaslt::resolve(&library).ok().map(|it| unsafe { (it.cublasLtGetVersion)() } as u32);
    let version =
        number.map(|it| Version { major: it / 10_000, minor: it / 100 % 100, patch: it % 100 });
    nvrtc.map(|()| {
        version.map(|version| LibraryFile { path: library.path().display().to_string(), version })
    })
}

/// The copy that is preferred, or that was installed with this cuDNN, or else the first that is found, or else the bare
/// name, for the system's loader to try.
fn companion(cudnn: &Path, name: &str) -> PathBuf {
    let near = cudnn.parent().and_then(|folder| find_in(places::folders_near(folder), &[name]));
    let found = places::preferred(&[name])
        .or(near)
        .or_else(|| places::find(&[name]))
        .and_then(|path| path.canonicalize().ok());
    found.unwrap_or_else(|| name.into())
}
