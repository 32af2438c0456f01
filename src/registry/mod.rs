//! The fastest engine that is also right, for each convolution, kept in a file between runs.

mod entry;
mod error;
mod file;

use std::{
    collections::{BTreeMap, HashSet, btree_map::Entry},
    env,
    path::{Path, PathBuf},
    sync::Arc,
};

use file::RegistryFile;
use parking_lot::{Condvar, Mutex};

pub use entry::{RegistryKey, Winner};
pub use error::RegistryError;

/// A registry's file and what has been read of it. Any number of threads may share one, and any
/// number of processes its file.
#[derive(Debug)]
pub struct Registry {
    file: Mutex<RegistryFile>,
    /// The keys that some thread is tuning.
    claimed: Mutex<HashSet<RegistryKey>>,
    released: Condvar,
}

impl Registry {
    /// `CONVSPEC_REGISTRY`, or else `convspec/registry.jsonl` in the user's data folder.
    pub fn default_path() -> Result<PathBuf, RegistryError> {
        let variable = |name| env::var_os(name).filter(|v| !v.is_empty()).map(PathBuf::from);
        if let Some(path) = variable("CONVSPEC_REGISTRY") {
            return Ok(path);
        }
        let data = variable("XDG_DATA_HOME").filter(|folder| folder.is_absolute());
        let data = data.or_else(|| Some(env::home_dir()?.join(".local/share")));
        Ok(data.ok_or(RegistryError::NoHome)?.join("convspec/registry.jsonl"))
    }

    /// Whether `algo = tuned` uses the registry. `CONVSPEC_AUTOTUNE=0` turns that off.
    pub fn autotune() -> bool {
        let value = env::var("CONVSPEC_AUTOTUNE").unwrap_or_default().to_ascii_lowercase();
        !matches!(value.trim(), "0" | "false" | "no" | "off")
    }

    /// Reads a registry. A missing file is an empty one, which the first insertion creates.
    pub fn open(path: &Path) -> Result<Self, RegistryError> {
        let mut file = RegistryFile::new(path);
        file.refresh()?;
        Ok(Self { file: Mutex::new(file), claimed: Mutex::default(), released: Condvar::new() })
    }

    /// The registry at `path`, or the default one, which all threads of this process share.
    pub(crate) fn shared(path: Option<&Path>) -> Result<Arc<Self>, RegistryError> {
        static OPEN: Mutex<BTreeMap<PathBuf, Arc<Registry>>> = Mutex::new(BTreeMap::new());
        let path = path.map_or_else(Self::default_path, |path| Ok(path.to_owned()))?;
        Ok(match OPEN.lock().entry(path) {
            Entry::Occupied(open) => open.get().clone(),
            Entry::Vacant(slot) => {
                let registry = Arc::new(Self::open(slot.key())?);
                slot.insert(registry).clone()
            }
        })
    }

    /// Creates the file if there is none, to learn before a long run whether it can be written.
    pub fn ensure_writable(&self) -> Result<(), RegistryError> {
        self.file.lock().lock_for_writing().map(drop)
    }

    /// The winner, as the file had it when this registry last read or wrote it.
    pub fn get(&self, key: &RegistryKey) -> Option<Winner> {
        self.file.lock().get(key)
    }

    /// Records a winner, in place of any earlier one.
    pub fn insert(&self, key: RegistryKey, winner: Winner) -> Result<(), RegistryError> {
        self.file.lock().append(key, winner)
    }

    /// The recorded winner, or else the one that `tune` finds, which is then recorded.
    ///
    /// A thread that asks for a key that another is tuning waits for its winner. Where `tune` finds
    /// none or fails, nothing is recorded, and the next thread tries for itself.
    pub fn get_or_tune<E: From<RegistryError>>(
        &self,
        key: &RegistryKey,
        tune: impl FnOnce() -> Result<Option<Winner>, E>,
    ) -> Result<Option<Winner>, E> {
        if let Some(winner) = self.get(key) {
            return Ok(Some(winner));
        }
        let _claim = self.claim(key);
        self.file.lock().refresh()?;
        if let Some(winner) = self.get(key) {
            return Ok(Some(winner));
        }
        let Some(winner) = tune()? else { return Ok(None) };
        self.insert(key.clone(), winner.clone())?;
        Ok(Some(winner))
    }

    fn claim<'a>(&'a self, key: &'a RegistryKey) -> Claim<'a> {
        let mut claimed = self.claimed.lock();
        self.released.wait_while(&mut claimed, |keys| keys.contains(key));
        claimed.insert(key.clone());
        Claim { registry: self, key }
    }
}

/// The sole right to tune a key, which a panic gives up too.
struct Claim<'a> {
    registry: &'a Registry,
    key: &'a RegistryKey,
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.registry.claimed.lock().remove(self.key);
        self.registry.released.notify_all();
    }
}
