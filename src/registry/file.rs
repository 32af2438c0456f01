//! A registry's file: lines that are read under a shared lock and appended under a sole one.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, Read, Seek, SeekFrom, Write},
    os::unix::fs::{FileExt, MetadataExt},
    path::{Path, PathBuf},
};

use indexmap::IndexMap;

use super::{RegistryError, RegistryKey, Winner, entry::Entry};
use crate::{
    conv::Bytes,
    plumbing::{Owner, rewrite_file},
};

/// About a million entries.
const LARGEST: Bytes = Bytes::mib(256);
/// A file is rewritten without its superseded lines once they are this many, and half of it.
const SUPERSEDED_LINES: usize = 1000;
/// So many of the last bytes read must be unchanged for the file to count as only appended to.
const TAIL_BYTES: usize = 1024;

#[derive(Debug)]
pub(super) struct RegistryFile {
    path: PathBuf,
    read: Contents,
}

/// What the file's first `length` bytes hold.
#[derive(Debug, Default)]
struct Contents {
    entries: IndexMap<RegistryKey, Winner>,
    length: u64,
    tail: Vec<u8>,
    lines: usize,
    /// The last line has no line break, as some editors leave it.
    unended: bool,
}

impl RegistryFile {
    pub fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), read: Contents::default() }
    }

    pub fn get(&self, key: &RegistryKey) -> Option<Winner> {
        self.read.entries.get(key).cloned()
    }

    /// Takes in what other processes have written.
    pub fn refresh(&mut self) -> Result<(), RegistryError> {
        match self.locked(File::options().read(true), File::lock_shared) {
            Ok(file) => self.catch_up(&file),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            Err(error) => Err(self.cannot("read", error)),
        }
    }

    /// The file, created if need be, with all of it read and found sound.
    pub fn lock_for_writing(&mut self) -> Result<File, RegistryError> {
        let file = (self.path.parent().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| {
                self.locked(File::options().read(true).append(true).create(true), File::lock)
            })
            .map_err(|error| self.cannot("write", error))?;
        self.catch_up(&file)?;
        Ok(file)
    }

    pub fn append(&mut self, key: RegistryKey, winner: Winner) -> Result<(), RegistryError> {
        let mut file = self.lock_for_writing()?;
        if let Err(error) = self.line(key, winner).and_then(|line| file.write_all(&line)) {
            // Half a line would damage the registry. If this fails too, the next reader says so.
            let _ = file.set_len(self.read.length);
            return Err(self.cannot("write", error));
        }
        self.catch_up(&file)?;
        let current = self.read.entries.len();
        if self.read.lines - current >= current.max(SUPERSEDED_LINES) {
            // The long file is just as right, so a folder that we cannot write in is no error.
            let _ = self.compact();
        }
        Ok(())
    }

    fn locked(&self, how: &OpenOptions, lock: fn(&File) -> io::Result<()>) -> io::Result<File> {
        if fs::metadata(&self.path).is_ok_and(|metadata| !metadata.is_file()) {
            return Err(io::Error::other("it is not a plain file"));
        }
        loop {
            let file = how.open(&self.path)?;
            match lock(&file) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                locked => locked?,
            }
            // Whoever held the lock may have put a compacted file in this one's place.
            if file.metadata()?.ino() == fs::metadata(&self.path)?.ino() {
                return Ok(file);
            }
        }
    }

    fn catch_up(&mut self, file: &File) -> Result<(), RegistryError> {
        let bytes = self.unread(file).map_err(|error| self.cannot("read", error))?;
        // After an error nothing counts as read, so that the next attempt meets it again.
        let mut read = std::mem::take(&mut self.read);
        let text =
            str::from_utf8(&bytes).map_err(|error| self.cannot("read", io::Error::other(error)))?;
        for line in text.split_inclusive('\n') {
            read.lines += 1;
            read.unended = !line.ends_with('\n');
            let line = line.trim_start_matches('\u{feff}').trim();
            if !line.is_empty() {
                let entry = Entry::parse(line, &self.path, read.lines)?;
                read.entries.insert(entry.key, entry.winner);
            }
        }
        read.length += bytes.len() as u64;
        read.tail.extend(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..]);
        read.tail.drain(..read.tail.len().saturating_sub(TAIL_BYTES));
        self.read = read;
        Ok(())
    }

    /// The bytes past those that were read: all of them, if the file was not just appended to.
    fn unread(&mut self, mut file: &File) -> io::Result<Vec<u8>> {
        if file.metadata()?.len() > LARGEST.0 {
            return Err(io::Error::other(format!("it is past the limit of {LARGEST}")));
        }
        let mut tail = vec![0; self.read.tail.len()];
        let start = self.read.length - tail.len() as u64;
        let intact = file.read_exact_at(&mut tail, start).is_ok() && tail == self.read.tail;
        if !intact || self.read.unended {
            self.read = Contents::default();
        }
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(self.read.length))?;
        file.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// The bytes that add an entry to the file as it is.
    fn line(&self, key: RegistryKey, winner: Winner) -> io::Result<Vec<u8>> {
        if !winner.median_us.is_finite() {
            return Err(io::Error::other("a winner's time must be a finite number"));
        }
        let opening = if self.read.unended { "\n" } else { "" };
        Ok(format!("{opening}{}\n", serde_json::to_string(&Entry::new(key, winner))?).into())
    }

    /// Replaces the locked file with one that has a line for each key.
    fn compact(&self) -> io::Result<()> {
        let mut bytes = Vec::new();
        for (key, winner) in &self.read.entries {
            serde_json::to_writer(&mut bytes, &Entry::new(key.clone(), winner.clone()))?;
            bytes.push(b'\n');
        }
        rewrite_file(&self.path, &bytes, Owner::Same)
    }

    fn cannot(&self, action: &'static str, cause: io::Error) -> RegistryError {
        RegistryError::File { action, path: self.path.clone(), cause }
    }
}
