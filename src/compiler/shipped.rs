//! The specs that are built into the program.

use std::path::{Path, PathBuf};

/// What stands for their folder in a path.
const FOLDER: &str = "<shipped>";

macro_rules! specs {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../specs/", $name, ".conv")))),*]
    };
}

static SPECS: &[(&str, &str)] = &specs![
    "api",
    "boundaries",
    "classic",
    "field",
    "fused",
    "hunt",
    "knobs",
    "known",
    "networks/diffusion_unet",
    "networks/mobilenet_v2",
    "networks/r3d18",
    "networks/resnet50",
    "networks/resnet50_served",
    "networks/unet3d",
    "networks/wav2vec2",
    "nightly",
    "pairwise",
    "presets",
    "smoke",
    "starter",
    "storage"
];

/// The names by which they are run, each with its path.
pub(crate) fn all() -> impl Iterator<Item = (&'static str, PathBuf)> {
    SPECS.iter().filter(|(file, _)| *file != "presets").map(|&(file, _)| {
        let name = if file == "known" { "catalogue" } else { file.trim_start_matches("networks/") };
        (name, Path::new(FOLDER).join(file).with_extension("conv"))
    })
}

pub(crate) fn text(path: &Path) -> Option<&'static str> {
    let file = path.strip_prefix(FOLDER).ok()?.with_extension("");
    SPECS.iter().find(|(own, _)| file == Path::new(own)).map(|(_, text)| *text)
}

/// The names of those that `use` no other.
pub(crate) fn standalone() -> impl Iterator<Item = &'static str> {
    all().map(|(name, _)| name).filter(|name| !named(name).contains("\nuse "))
}

/// The text of the one that is run by this name.
pub(crate) fn named(name: &str) -> &'static str {
    all().find(|(own, _)| *own == name).and_then(|(_, path)| text(&path)).expect("it is shipped")
}
