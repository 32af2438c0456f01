//! Compiled kernels on disk, so that a worker that restarts does not compile them again.

use std::{
    env, fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

use crate::plumbing::replace_file;

/// The place of one compilation. Its file holds a checksum and then the image.
pub(super) struct Cache {
    folder: PathBuf,
    key: u128,
}

impl Cache {
    /// The place for what these inputs compile to, if the user has a folder for caches.
    pub fn of_user(inputs: &[&str]) -> Option<Self> {
        let folder = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let caches = folder("XDG_CACHE_HOME").or_else(|| Some(folder("HOME")?.join(".cache")))?;
        Some(Self::new(&caches.join("convspec"), inputs))
    }

    fn new(folder: &Path, inputs: &[&str]) -> Self {
        Self { folder: folder.to_owned(), key: xxh3_128(inputs.join("\0").as_bytes()) }
    }

    /// The image, unless it is missing or damaged.
    pub fn read(&self) -> Option<Vec<u8>> {
        let bytes = fs::read(self.path()).ok()?;
        let (checksum, image) = bytes.split_first_chunk()?;
        (*checksum == self.checksum(image)).then(|| image.to_vec())
    }

    /// Waits until no other worker is compiling it.
    pub fn lock(&self) -> io::Result<fs::File> {
        fs::create_dir_all(&self.folder)?;
        let file = fs::File::create(self.path().with_extension("lock"))?;
        file.lock().map(|()| file)
    }

    /// Stores the image at one stroke, since other workers may be reading or writing it.
    pub fn write(&self, image: &[u8]) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        replace_file(&self.path(), |out| out.write_all(&[&self.checksum(image), image].concat()))
    }

    fn path(&self) -> PathBuf {
        self.folder.join(format!("kernels-{:032x}.bin", self.key))
    }

    fn checksum(&self, image: &[u8]) -> [u8; 16] {
        xxh3_128_with_seed(image, self.key as u64).to_le_bytes()
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::Cache;

    #[test]
    fn an_image_comes_back_only_whole_and_for_the_same_inputs() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(&folder.path().join("new"), &["source", "90"]);
        assert_eq!(cache.read(), None);
        cache.write(b"image").unwrap();
        assert_eq!(cache.read().as_deref(), Some(&b"image"[..]));
        assert_eq!(Cache::new(&cache.folder, &["source9", "0"]).read(), None);

        let whole = fs::read(cache.path()).unwrap();
        for len in [0, 7, whole.len() - 1] {
            fs::write(cache.path(), &whole[..len]).unwrap();
            assert_eq!(cache.read(), None);
        }
    }
}
