//! Finding one copy of cuDNN, and loading all of it from the same folder.

use std::path::{Path, PathBuf};

use super::{
    companions::open_companions,
    places::{self, find_in},
    shared::{Shared, file_name, functions, mapped_files},
};
use crate::{conv::Version, device::DeviceError, outcome::LibraryFile};

const NAME: &str = "libcudnn.so.9";
/// Looked for when there is no cuDNN 9, to say what was found in its place.
const OTHER_NAMES: [&str; 3] = ["libcudnn.so", "libcudnn.so.8", "libcudnn.so.7"];
/// The parts that convolutions cannot do without, each after those that it links to.
const MAIN_PARTS: [&str; 3] = ["graph", "ops", "cnn"];
/// The parts that hold and rank the engines, which cuDNN loads only when it first needs them.
const ENGINE_PARTS: [&str; 3] = ["engines_precompiled", "engines_runtime_compiled", "heuristic"];
const HOW_TO_GET: &str = "Install cuDNN 9 with `pip install nvidia-cudnn-cu13` (or `-cu12`), or \
                          name a copy with `--cudnn PATH`.";

functions! {
    struct Versions {
        fn cudnnGetVersion() -> usize;
        fn cudnnGetCudartVersion() -> usize;
    }
}

/// A copy of cuDNN in this process.
pub(in crate::device) struct LoadedCudnn {
    pub library: Shared,
    pub version: Version,
    /// The major version of CUDA that it was built for.
    pub cuda_major: usize,
    pub cublaslt: Option<LibraryFile>,
    /// What its engines need and lack, with the cure.
    pub lacking: Option<String>,
}

/// Loads the cuDNN that the user named, or else the first that is found.
pub(in crate::device) fn open_cudnn(named: Option<&Path>) -> Result<LoadedCudnn, DeviceError> {
    named.map_or_else(discover, locate).and_then(|path| open(&path)).map_err(DeviceError::Library)
}

/// Fails if a part of another copy of cuDNN is mapped, so that results would be of a mixture.
pub(in crate::device) fn check_parts(cudnn: &Path) -> Result<(), DeviceError> {
    let own: Vec<PathBuf> = parts(cudnn, "*").iter().flat_map(|part| part.canonicalize()).collect();
    // Some container file systems show mapped files under other paths than the ones we opened.
    let shown_as = mapped_files("libcudnn.so");
    let is_own = |part: &PathBuf| match shown_as.first().filter(|&front| front != cudnn) {
        Some(front) => part.parent() == front.parent(),
        None => own.contains(part),
    };
    match mapped_files("libcudnn_").into_iter().find(|part| !is_own(part)) {
        None => Ok(()),
        Some(stranger) => Err(DeviceError::Library(format!(
            "{} has loaded {}, which is part of another copy of cuDNN. Take that copy off \
             LD_LIBRARY_PATH and LD_PRELOAD, or test it instead with `--cudnn`.",
            cudnn.display(),
            stranger.display(),
        ))),
    }
}

fn discover() -> Result<PathBuf, String> {
    let found = places::find(&[NAME]).or_else(|| places::find(&OTHER_NAMES));
    found.ok_or_else(|| {
        format!("cuDNN ({NAME}) was not found. Looked in:\n{}\n{HOW_TO_GET}", places::searched())
    })
}

fn locate(named: &Path) -> Result<PathBuf, String> {
    let shown = named.display();
    let path = std::path::absolute(named)
        .and_then(|path| path.metadata().map(|_| path))
        .map_err(|error| format!("cannot load cuDNN from {shown}: {error}"))?;
    if path.is_file() {
        return Ok(path);
    }
    let folders = places::folders_of(&path);
    (find_in(folders.clone(), &[NAME]))
        .or_else(|| places::below(&folders, &["libcudnn.so*"]).into_iter().find(|f| f.is_file()))
        .ok_or_else(|| format!("there is no {NAME} in {shown}, nor in a library folder below it"))
}

fn open(path: &Path) -> Result<LoadedCudnn, String> {
    let shown = path.display();
    if file_name(path).starts_with("libcudnn_") {
        return Err(format!("{shown} is only a part of cuDNN: name {NAME} or its folder"));
    }
    let cudnn =
        Shared::open(path).map_err(|error| format!("cannot load cuDNN from {shown}: {error}"))?;
    let versions = Versions::resolve(&cudnn)
        .map_err(|missing| format!("{shown} is not cuDNN: it has no function {missing}"))?;
    // cuDNN asks for its parts by bare name, so another copy on LD_LIBRARY_PATH would answer,
    // unless they are loaded already. Even asking for the version loads one.
    for part in MAIN_PARTS.iter().flat_map(|name| parts(cudnn.path(), name)) {
        Shared::open(&part).map_err(|error| format!("cannot load a part of {shown}: {error}"))?;
    }
    // SAFETY: the function takes nothing and needs no GPU.
    let version = decode_version(unsafe { (versions.cudnnGetVersion)() });
    if version.major != 9 {
        return Err(format!("{shown} is cuDNN {version}, and convspec needs 9. {HOW_TO_GET}"));
    }
    // SAFETY: as above.
    let cuda_major = unsafe { (versions.cudnnGetCudartVersion)() } / 1000;
    let companions = open_companions(cudnn.path(), cuda_major);
    for name in ["engines_*", "heuristic", "ext"] {
        // Later releases add parts, of which only cuDNN knows whether it needs them.
        parts(cudnn.path(), name).iter().for_each(|part| drop(Shared::open(part)));
    }
    check_parts(cudnn.path()).map_err(|error| error.to_string())?;
    let cublaslt = companions.clone().ok().flatten();
    let lacking = require_parts(cudnn.path(), cuda_major).and(companions).err();
    Ok(LoadedCudnn { library: cudnn, version, cuda_major, cublaslt, lacking })
}

/// Fails if one of the parts that every cuDNN 9 has is absent or damaged.
fn require_parts(cudnn: &Path, cuda_major: usize) -> Result<(), String> {
    let incomplete = |cause: String| {
        format!(
            "{} is incomplete: {cause}. Install it again, as with `pip install --force-reinstall \
             nvidia-cudnn-cu{cuda_major}`, or name a whole copy with `--cudnn PATH`.",
            cudnn.display()
        )
    };
    for name in MAIN_PARTS.iter().chain(&ENGINE_PARTS) {
        let absent = || incomplete(format!("there is no libcudnn_{name}.so.9 beside it"));
        Shared::open(&parts(cudnn, name).pop().ok_or_else(absent)?).map_err(incomplete)?;
    }
    Ok(())
}

/// The parts whose names match, such as `graph`. Where versions share a folder, a part's file name
/// ends as that of its cuDNN does.
fn parts(cudnn: &Path, name: &str) -> Vec<PathBuf> {
    let folder = [cudnn.parent().unwrap_or(cudnn)];
    let ending = file_name(cudnn).strip_prefix(NAME).unwrap_or_default();
    let with = |ending| places::below(&folder, &[&format!("libcudnn_{name}.so.9{ending}")]);
    Some(with(ending)).filter(|parts| !parts.is_empty()).unwrap_or_else(|| with(""))
}

/// The major version counts 10,000 from cuDNN 9 on, and counted 1,000 before.
fn decode_version(number: usize) -> Version {
    let number = u32::try_from(number).unwrap_or(u32::MAX);
    let unit = if number < 10_000 { 1000 } else { 10_000 };
    Version { major: number / unit, minor: number % unit / 100, patch: number % 100 }
}
