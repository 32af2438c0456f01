//! The folders in which NVIDIA's libraries get installed.

use std::{
    env, fs,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use super::shared::file_name;

/// A way of installing libraries.
#[derive(Clone, Copy)]
enum Installation {
    LibraryPath,
    /// The Python or conda environment that convspec is installed in.
    Own,
    System,
    Pip,
    Conda,
    Toolkit,
}

/// Where the libraries of an install prefix or of an unpacked archive lie.
const LIBRARY_FOLDERS: [&str; 4] = ["lib", "lib64", "lib/*-linux-gnu", "targets/*-linux/lib"];
/// Where the wheels of a Python environment keep theirs.
const WHEEL_FOLDERS: [&str; 2] =
    ["lib*/python3*/*-packages/nvidia/*/lib", "lib*/python3*/*-packages/torch/lib"];

impl Installation {
    /// In the order in which they are searched.
    const ALL: [Self; 6] =
        [Self::LibraryPath, Self::Own, Self::System, Self::Pip, Self::Conda, Self::Toolkit];

    fn folders(self, names: &[&str]) -> Vec<PathBuf> {
        match self {
            Self::LibraryPath => variable("LD_LIBRARY_PATH"),
            Self::Own => {
                let prefix = Vec::from_iter(own_prefix());
                let conda =
                    Vec::from_iter(prefix.iter().filter(|it| it.join("conda-meta").is_dir()));
                [below(&prefix, &WHEEL_FOLDERS), below(&conda, &LIBRARY_FOLDERS)].concat()
            }
            Self::System => {
                [cached_folders(names), below(&["/usr", "/usr/local"], &LIBRARY_FOLDERS)].concat()
            }
            Self::Pip => {
                let imported = below(&variable("PYTHONPATH"), &["nvidia/*/lib"]);
                [imported, below(&python_prefixes(), &WHEEL_FOLDERS)].concat()
            }
            Self::Conda => below(&variable("CONDA_PREFIX"), &LIBRARY_FOLDERS),
            Self::Toolkit => {
                let mut roots = ["CUDNN_PATH", "CUDA_HOME", "CUDA_PATH"].map(variable).concat();
                roots.extend(below(&["/"], &["usr/local/cuda*", "opt/cuda"]));
                below(&roots, &LIBRARY_FOLDERS)
            }
        }
    }

    fn describe(self) -> String {
        let value = |name| match env::var_os(name).filter(|value| !value.is_empty()) {
            Some(value) => format!("{name} ({})", value.display()),
            None => format!("{name} (not set)"),
        };
        match self {
            Self::LibraryPath => value("LD_LIBRARY_PATH"),
            Self::Own => "the environment that convspec is installed in".into(),
            Self::System => "the system's libraries (ldconfig, /usr, /usr/local)".into(),
            Self::Pip => format!(
                "pip's packages in {}, PYTHONPATH, ~/.local and each Python on PATH",
                value("VIRTUAL_ENV")
            ),
            Self::Conda => value("CONDA_PREFIX"),
            Self::Toolkit => {
                format!("the CUDA toolkit in {}, /usr/local/cuda*", value("CUDA_HOME"))
            }
        }
    }
}

/// The first file with one of these names in any place. The order of the folders comes first.
pub(super) fn find(names: &[&str]) -> Option<PathBuf> {
    preferred(names).or_else(|| {
        Installation::ALL.into_iter().find_map(|place| find_in(place.folders(names), names))
    })
}

static PREFERRED: OnceLock<Vec<PathBuf>> = OnceLock::new();

/// Has this process take these copies of cuBLASLt and NVRTC before any other.
pub fn prefer(files: Vec<PathBuf>) {
    PREFERRED.get_or_init(|| files);
}

pub(super) fn preferred(names: &[&str]) -> Option<PathBuf> {
    let is_it = |file: &&PathBuf| names.iter().any(|name| file_name(file).starts_with(name));
    PREFERRED.get()?.iter().find(is_it).cloned()
}

/// The places, one on each line, for a message that says that nothing was found.
pub(super) fn searched() -> String {
    Installation::ALL.map(|place| format!("  - {}", place.describe())).join("\n")
}

/// The folders that may hold the libraries of what the user named: a library folder, an install
/// prefix, a Python environment, its `site-packages`, or the `nvidia` folder in that.
pub(super) fn folders_of(root: &Path) -> Vec<PathBuf> {
    let patterns = [&LIBRARY_FOLDERS[..], &WHEEL_FOLDERS, &["nvidia/*/lib", "cudnn/lib"]].concat();
    [vec![root.to_owned()], below(&[root], &patterns)].concat()
}

/// A library's own folder and, if it is a wheel's, those of the wheels beside it.
pub(super) fn folders_near(folder: &Path) -> Vec<PathBuf> {
    let wheels = folder.ancestors().nth(2).filter(|parent| file_name(parent) == "nvidia");
    [vec![folder.to_owned()], below(wheels.as_slice(), &["*/lib"])].concat()
}

pub(super) fn find_in(folders: Vec<PathBuf>, names: &[&str]) -> Option<PathBuf> {
    let mut files = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
    files.find(|file| file.is_file())
}

/// What matches one of the patterns below each root.
pub(super) fn below(roots: &[impl AsRef<Path>], patterns: &[&str]) -> Vec<PathBuf> {
    let roots = roots.iter().filter_map(|root| root.as_ref().to_str()).map(glob::Pattern::escape);
    roots
        .flat_map(|root| patterns.iter().map(move |pattern| Path::new(&root).join(pattern)))
        .filter_map(|pattern| glob::glob(pattern.to_str()?).ok())
        .flat_map(|paths| paths.flatten())
        .collect()
}

fn variable(name: &str) -> Vec<PathBuf> {
    let value = env::var_os(name).unwrap_or_default();
    env::split_paths(&value).filter(|path| !path.as_os_str().is_empty()).collect()
}

fn own_prefix() -> Option<PathBuf> {
    Some(env::current_exe().ok()?.parent()?.parent()?.to_owned())
}

fn python_prefixes() -> Vec<PathBuf> {
    let user = variable("HOME").into_iter().map(|home| home.join(".local"));
    let on_path = (variable("PATH").into_iter())
        .filter(|folder| folder.join("python3").exists())
        .filter_map(|folder| folder.parent().map(Path::to_path_buf));
    let active = ["VIRTUAL_ENV", "CONDA_PREFIX"].map(variable).concat();
    let system = ["/usr/local", "/usr"].map(PathBuf::from);
    active.into_iter().chain(user).chain(on_path).chain(system).collect()
}

/// The folders in which `ldconfig` saw these names. Its cache holds whole paths as C strings.
fn cached_folders(names: &[&str]) -> Vec<PathBuf> {
    let cache = fs::read("/etc/ld.so.cache").unwrap_or_default();
    (cache.split(|&byte| byte == 0))
        .filter_map(|text| str::from_utf8(text).ok().map(Path::new))
        .filter(|path| path.is_absolute() && names.contains(&file_name(path)))
        .filter_map(|path| path.parent().map(Path::to_path_buf))
        .collect()
}
