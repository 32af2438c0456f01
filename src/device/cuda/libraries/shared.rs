//! A loaded shared library, and tables of its functions.

use std::{
    error::Error,
    ffi::{CStr, c_char},
    fs,
    mem::ManuallyDrop,
    path::{Path, PathBuf},
};

use itertools::Itertools;
use libloading::Library;

/// A shared library. It is never unloaded, so its functions stay valid: NVIDIA's libraries start
/// threads and register exit handlers.
pub(crate) struct Shared {
    library: ManuallyDrop<Library>,
    path: PathBuf,
}

impl Shared {
    /// Loads a file, or what the system's loader finds for a bare name.
    pub fn open(path: &Path) -> Result<Self, String> {
        // SAFETY: loading runs the library's initialisers, which is what the user asks for by
        // installing or naming it.
        let library = unsafe { Library::new(path) }
            .map_err(|error| error.source().unwrap_or(&error).to_string())?;
        let is_bare = path.components().count() == 1;
        let real = if is_bare { None } else { path.canonicalize().ok() };
        Ok(Self { library: ManuallyDrop::new(library), path: real.unwrap_or_else(|| path.into()) })
    }

    /// The file, with links followed.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The function of this name.
    ///
    /// # Safety
    /// `F` is the function's true type.
    pub unsafe fn function<F: Copy>(&self, name: &'static str) -> Result<F, &'static str> {
        // SAFETY: the caller vouches for the type, and the library outlives the pointer.
        unsafe { self.library.get::<F>(name) }.map(|symbol| *symbol).map_err(|_| name)
    }

    /// The text that a library left in a zeroed buffer.
    pub fn text(buffer: &[u8]) -> String {
        let text = buffer.split(|&byte| byte == 0).next().unwrap_or_default();
        String::from_utf8_lossy(text).into_owned()
    }

    /// The text that a library points to, which is empty for a null pointer.
    ///
    /// # Safety
    /// `text` is null or points to a C string.
    pub unsafe fn text_at(text: *const c_char) -> String {
        if text.is_null() {
            return String::new();
        }
        // SAFETY: the caller vouches for the pointer.
        unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
    }
}

/// The files that are mapped into this process and whose names start with `prefix`.
pub(in crate::device) fn mapped_files(prefix: &str) -> Vec<PathBuf> {
    let maps = fs::read("/proc/self/maps").unwrap_or_default();
    String::from_utf8_lossy(&maps)
        .lines()
        .filter_map(|line| line.find('/').map(|start| Path::new(&line[start..])))
        .filter(|path| file_name(path).starts_with(prefix))
        .map(Path::to_path_buf)
        .dedup()
        .collect()
}

pub(super) fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Declares a table of C functions, in which `fn [a, b](..)` gives two of them one signature. Its
/// `resolve` gives the name of the first that is missing.
macro_rules! functions {
    (
        $(#[$meta:meta])*
        $vis:vis struct $table:ident {
            $(fn $($one:ident)? $([$($name:ident),+ $(,)?])? ($($argument:tt)*) -> $result:ty;)+
        }
    ) => {
        functions!($(#[$meta])* $vis $table $([$($one)? $($($name)+)?] ($($argument)*) $result;)+);
    };
    ($(#[$meta:meta])* $vis:vis $table:ident $([$($name:ident)+] $arguments:tt $result:ty;)+) => {
        $(#[$meta])*
        #[allow(non_snake_case, reason = "the fields are named as the C headers name them")]
        $vis struct $table {
            $($(pub $name: unsafe extern "C" fn $arguments -> $result,)+)+
        }

        impl $table {
            $vis fn resolve(
                library: &$crate::device::cuda::libraries::Shared,
            ) -> Result<Self, &'static str> {
                // SAFETY: each signature is the one in the library's header.
                unsafe { Ok(Self { $($($name: library.function(stringify!($name))?,)+)+ }) }
            }
        }
    };
}
pub(in crate::device) use functions;
