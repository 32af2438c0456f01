//! The logs of a running program: a file in memory for each process, emptied as it is read.
//!
//! A pipe would mix the records of several processes, block them when it is full, and kill them
//! when its reader has gone. A file does none of that.

use std::{
    fs::{self, File},
    io::{self, BufReader, Read},
    os::{fd::AsRawFd, unix::process::CommandExt},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use rustix::{
    fs::{FallocateFlags, fallocate, statvfs},
    process::{Pid, Resource, getrlimit},
};
use tempfile::TempDir;

use super::Loaded;
use crate::import::CudnnLog;

/// How often the program and its logs are looked at.
pub(super) const TICK: Duration = Duration::from_millis(10);

const LOOKING: Duration = Duration::from_millis(250);
const MEMORY: &str = "/dev/shm";
/// With less free room there, as in many containers, a burst could starve the program's own use.
const ROOM: u64 = 1 << 30;
/// Bytes that are read, and then freed, at a time.
const CHUNK: usize = 1 << 20;
/// How a log's name ends before and after its reader has started.
const NEW: &str = "log";
const TAKEN: &str = "taken";

pub(super) struct Logs {
    /// Dropped before the sweeper's input closes, so that it finds nothing to do.
    folder: TempDir,
    sweeper: Option<Child>,
    readers: Vec<JoinHandle<(CudnnLog, io::Result<()>)>>,
    is_over: Arc<AtomicBool>,
    /// Why some log could not be taken up when that was last tried.
    trouble: Option<io::Error>,
    /// Whether their disk was ever seen full. cuDNN drops what it cannot write, and says nothing.
    was_full: bool,
    /// The process of each reader, what they have loaded, and when that was last looked at.
    processes: Vec<String>,
    loaded: Loaded,
    looked: Instant,
}

impl Logs {
    pub fn new(mut sweeper: Command) -> io::Result<Self> {
        let has_room = statvfs(MEMORY).is_ok_and(|it| it.f_bavail * it.f_frsize >= ROOM);
        let mut builder = tempfile::Builder::new();
        builder.prefix("convspec-record-");
        let in_memory = has_room.then(|| builder.tempdir_in(MEMORY).ok()).flatten();
        let folder = in_memory.map_or_else(|| builder.tempdir(), Ok)?;
        sweeper.arg(folder.path()).process_group(0).stdin(Stdio::piped());
        let sweeper = sweeper.stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok();
        Ok(Self {
            folder,
            sweeper,
            readers: Vec::new(),
            is_over: Arc::default(),
            trouble: None,
            was_full: false,
            processes: Vec::new(),
            loaded: Loaded::default(),
            looked: Instant::now(),
        })
    }

    /// The path for cuDNN, which puts the process's id for `%i`.
    pub fn pattern(&self) -> PathBuf {
        self.folder.path().join("%i").with_extension(NEW)
    }

    pub fn sweeper(&self) -> Option<Pid> {
        self.sweeper.as_ref().map(Pid::from_child)
    }

    /// Starts a reader for each new log. What fails is tried again the next time.
    pub fn collect(&mut self) {
        self.was_full |=
            statvfs(self.folder.path()).is_ok_and(|it| it.f_blocks > 0 && it.f_bavail == 0);
        let is_new = |path: &PathBuf| path.extension().is_some_and(|end| end == NEW);
        let new: Vec<_> = files(self.folder.path()).filter(is_new).collect();
        // cuDNN loads its companions only when an engine needs them.
        if self.looked.elapsed() >= LOOKING {
            let running =
                self.processes.iter().zip(&self.readers).filter(|(_, it)| !it.is_finished());
            running.for_each(|(process, _)| self.loaded.look(process));
            self.looked = Instant::now();
        }
        self.trouble = new.iter().filter_map(|path| self.take(path).err()).last();
    }

    fn take(&mut self, path: &Path) -> io::Result<()> {
        let process = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        self.loaded.look(&process);
        let mut tail = Tail::open(path, Arc::clone(&self.is_over))?;
        // A process that replaces its program keeps its id, and would empty a file of that name.
        let taken = self.folder.path().join(format!("{}.{TAKEN}", self.readers.len()));
        fs::rename(path, &taken)?;
        let read = move || {
            let mut log = CudnnLog::default();
            let result = log.follow(BufReader::with_capacity(CHUNK, &mut tail));
            let _ = fs::remove_file(taken);
            (log, result)
        };
        self.readers.push(thread::Builder::new().spawn(read)?);
        self.processes.push(process);
        Ok(())
    }

    pub fn are_written(&self) -> bool {
        !self.readers.iter().all(JoinHandle::is_finished)
    }

    /// Reads what is left. Returns all logs as one, and what went wrong with any.
    pub fn finish(mut self) -> (CudnnLog, Loaded, Vec<String>) {
        self.collect();
        self.is_over.store(true, Ordering::Release);
        let (mut all, mut errors) = (CudnnLog::default(), Vec::from_iter(self.trouble));
        errors.extend(self.was_full.then(|| io::ErrorKind::StorageFull.into()));
        for reader in self.readers {
            let failed = |_| (CudnnLog::default(), Err(io::Error::other("its reader failed")));
            let (log, result) = reader.join().unwrap_or_else(failed);
            all.merge(log);
            errors.extend(result.err());
        }
        drop(self.folder);
        self.sweeper.map(|mut sweeper| sweeper.wait());
        let trouble = |error| format!("the log of one process was not read to its end: {error}");
        (all, self.loaded, errors.into_iter().map(trouble).collect())
    }
}

/// Waits for standard input to close. If `folder` is still there then, the recorder was killed:
/// this removes it, and throws away what the program goes on writing, which would fill the memory.
pub fn sweep(folder: &Path) -> io::Result<()> {
    io::copy(&mut io::stdin(), &mut io::sink())?;
    let is_log = |path: &PathBuf| path.extension().is_some_and(|end| end == NEW || end == TAKEN);
    thread::scope(|scope| {
        for path in files(folder).filter(is_log) {
            let mut tail = Tail::open(&path, Arc::default())?;
            fs::remove_file(path)?;
            scope.spawn(move || io::copy(&mut tail, &mut io::sink()));
        }
        fs::remove_dir(folder)
    })
}

fn files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// A growing file, which ends when no process writes to it any more.
struct Tail {
    file: File,
    path: PathBuf,
    position: u64,
    freed: u64,
    is_over: Arc<AtomicBool>,
}

impl Tail {
    fn open(path: &Path, is_over: Arc<AtomicBool>) -> io::Result<Self> {
        let file = File::open(path)?;
        let path = format!("/proc/self/fd/{}", file.as_raw_fd()).into();
        Ok(Self { file, path, position: 0, freed: 0, is_over })
    }

    /// Linux grants a lease for reading only on a file that nobody has open for writing.
    fn has_writer(&self) -> bool {
        /// Names the signal for a lease that is contested, which by default would end us.
        const F_SETSIG: libc::c_int = 10;
        let file = self.file.as_raw_fd();
        // SAFETY: the descriptor is open, and these commands take integers and touch no memory.
        unsafe {
            libc::fcntl(file, F_SETSIG, libc::SIGURG) != 0
                || libc::fcntl(file, libc::F_SETLEASE, libc::F_RDLCK) != 0
                || libc::fcntl(file, libc::F_SETLEASE, libc::F_UNLCK) != 0
        }
    }

    /// Gives back the room of what has been read. Where that fails, the log only takes more.
    fn free(&mut self) {
        let hole = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
        // Kept open, this would count as a writer.
        if let Ok(file) = File::options().write(true).open(&self.path) {
            let _ = fallocate(file, hole, 0, self.position);
        }
        self.freed = self.position;
    }
}

impl Read for Tail {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.position - self.freed >= CHUNK as u64 {
            self.free();
        }
        loop {
            // Asked first, so that nothing can be written between an empty read and the answer.
            // A file that is still empty may be one that its writer has not finished opening.
            let is_last =
                self.is_over.load(Ordering::Acquire) || (self.position > 0 && !self.has_writer());
            let count = self.file.read(buffer)?;
            self.position += count as u64;
            if count == 0 && getrlimit(Resource::Fsize).current == Some(self.position) {
                return Err(io::Error::other("it has reached the limit of `ulimit -f`"));
            } else if count > 0 || is_last {
                return Ok(count);
            }
            thread::sleep(TICK);
        }
    }
}
