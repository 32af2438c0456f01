//! Writing a run's folder, so that whatever stops the process leaves one that can be resumed.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    os::unix::fs::{FileExt, MetadataExt},
    path::{Path, PathBuf},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use serde::Serialize;

use super::{
    CaseRecord, Journal, JournalError, RunRecord, Selected,
    lines::Lines,
    reader::{PLAN, RESULTS, RUN, SELECTED},
};
use crate::{
    outcome::Work,
    plumbing::{replace_file, replace_json},
};

/// About the most work that a power cut can cost.
const SYNC_INTERVAL: Duration = Duration::from_secs(10);

/// The one writer of a run's folder. It holds a lock on `results.jsonl` until it is dropped.
#[derive(Debug)]
pub struct JournalWriter {
    folder: PathBuf,
    results: File,
    unwritten: Vec<u8>,
    synced: Instant,
    syncing: Option<JoinHandle<io::Result<()>>>,
}

impl JournalWriter {
    /// Takes a folder that holds no run. It is this writer's, but is no run yet.
    pub fn claim(folder: &Path) -> Result<Self, JournalError> {
        fs::create_dir_all(folder).map_err(JournalError::writing(folder))?;
        let writer = Self::lock(folder)?;
        if Self::holds_a_run(folder) {
            return Err(JournalError::Occupied(folder.to_owned()));
        }
        Ok(writer)
    }

    /// Makes it a run. `plan` is for resuming, and whatever else that needs must be there by now.
    pub fn start(
        &self,
        run: &RunRecord,
        selected: impl IntoIterator<Item = Selected>,
        plan: &impl Serialize,
    ) -> Result<(), JournalError> {
        let path = self.folder.join(SELECTED);
        let written = replace_file(&path, |out| {
            selected.into_iter().try_for_each(|selected| write_line(out, &selected))
        });
        written.map_err(JournalError::writing(&path))?;
        self.save(PLAN, plan)?;
        // Last, because this is what makes the folder a run.
        self.save_run(run)
    }

    pub fn holds_a_run(folder: &Path) -> bool {
        folder.join(RUN).exists()
            || fs::metadata(folder.join(RESULTS)).is_ok_and(|file| file.len() > 0)
    }

    /// Takes a stopped run over, and drops a torn last line.
    pub fn reopen(folder: &Path) -> Result<(Self, Journal), JournalError> {
        Journal::open(folder)?;
        let writer = Self::lock(folder)?;
        // Read again, as the last writer may have ended since the first look.
        let journal = Journal::open(folder)?;
        let (results, selected) = (folder.join(RESULTS), folder.join(SELECTED));
        let mut lines = u64::MAX;
        if journal.run.work == Work::Hunt {
            // Its lines come in pairs, and half of the last pair is of no use.
            let (cases, records) = (measure(&selected, lines)?.0, measure(&results, lines)?.0);
            if records > cases + 1 {
                let cause = format!("it ends here, but {RESULTS} has {records} lines");
                return Err(JournalError::Damaged { path: selected, line: cases + 1, cause });
            }
            lines = cases.min(records);
            let length = measure(&selected, lines)?.1;
            let cut = appending(&selected).and_then(|file| cut(&file, length));
            cut.map_err(JournalError::writing(&selected))?;
        }
        cut(&writer.results, measure(&results, lines)?.1).map_err(|error| writer.failed(error))?;
        Ok((writer, journal))
    }

    fn lock(folder: &Path) -> Result<Self, JournalError> {
        let path = folder.join(RESULTS);
        let results = appending(&path).map_err(JournalError::writing(&path))?;
        // Some cluster file systems have no locks, which is no reason to refuse the run.
        if let Err(TryLockError::WouldBlock) = results.try_lock() {
            return Err(JournalError::Busy(folder.to_owned()));
        }
        Ok(Self {
            folder: folder.to_owned(),
            results,
            unwritten: Vec::new(),
            synced: Instant::now(),
            syncing: None,
        })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Refuses to go on in a folder that another has taken the place of.
    pub fn check_folder(&self) -> Result<(), JournalError> {
        // No other file can get the inode of one that is open.
        let identity = |file: io::Result<fs::Metadata>| file.ok().map(|f| (f.dev(), f.ino()));
        let now = identity(fs::metadata(self.folder.join(RESULTS)));
        if now.is_some() && now == identity(self.results.metadata()) {
            return Ok(());
        }
        Err(JournalError::Displaced(self.folder.clone()))
    }

    /// Adds a case and its one result to a hunt's files, at once. Entries must ascend.
    pub fn add(&mut self, selected: &Selected, record: &CaseRecord) -> Result<(), JournalError> {
        self.check_folder()?;
        let (path, mut line) = (self.folder.join(SELECTED), Vec::new());
        // The case goes first, since a result without one is damage.
        write_line(&mut line, selected)
            .and_then(|()| appending(&path)?.write_all(&line))
            .map_err(JournalError::writing(&path))?;
        self.append(record)?;
        self.flush()
    }

    /// Adds a result, which is in the file by the end of the next [`Self::flush`].
    pub fn append(&mut self, record: &CaseRecord) -> Result<(), JournalError> {
        write_line(&mut self.unwritten, record).map_err(|error| self.failed(error))?;
        if self.unwritten.len() >= 1 << 16 { self.flush() } else { Ok(()) }
    }

    /// Hands all results to the system, where they outlive this process.
    ///
    /// After an error the file may end in a torn line, and nothing more may be appended.
    pub fn flush(&mut self) -> Result<(), JournalError> {
        let written = self.results.write_all(&self.unwritten);
        self.unwritten.clear();
        written.and_then(|()| self.sync_when_due()).map_err(|error| self.failed(error))
    }

    /// On another thread, so that no device waits for the disk.
    fn sync_when_due(&mut self) -> io::Result<()> {
        if self.synced.elapsed() >= SYNC_INTERVAL
            && self.syncing.as_ref().is_none_or(JoinHandle::is_finished)
        {
            self.await_sync()?;
            self.syncing = Some(thread::Builder::new().spawn(self.syncer()?)?);
            self.synced = Instant::now();
        }
        Ok(())
    }

    fn syncer(&self) -> io::Result<impl FnOnce() -> io::Result<()> + use<>> {
        // A folder that has gone is for `check_folder` to report.
        let selected = File::open(self.folder.join(SELECTED)).ok();
        let results = self.results.try_clone()?;
        Ok(move || selected.iter().chain([&results]).try_for_each(File::sync_data))
    }

    fn await_sync(&mut self) -> io::Result<()> {
        self.syncing.take().map_or(Ok(()), |thread| thread.join().expect("a sync does not panic"))
    }

    /// Waits until the results that were flushed are on the disk.
    pub fn sync(&mut self) -> Result<(), JournalError> {
        self.await_sync().and_then(|()| self.syncer()?()).map_err(|error| self.failed(error))
    }

    pub fn save_run(&self, run: &RunRecord) -> Result<(), JournalError> {
        self.save(RUN, run)
    }

    pub fn save(&self, name: &str, value: &impl Serialize) -> Result<(), JournalError> {
        self.check_folder()?;
        let path = self.folder.join(name);
        replace_json(&path, value).map_err(JournalError::writing(&path))
    }

    fn failed(&self, error: io::Error) -> JournalError {
        JournalError::Write(self.folder.join(RESULTS), error)
    }
}

impl Drop for JournalWriter {
    fn drop(&mut self) {
        // Whoever needs to know that the results were written has called `flush`.
        let _ = self.flush();
        // The other thread holds the lock too.
        let _ = self.await_sync();
    }
}

fn appending(path: &Path) -> io::Result<File> {
    File::options().read(true).append(true).create(true).open(path)
}

/// How many whole lines a file has, up to `most`, and where they end.
fn measure(path: &Path, most: u64) -> Result<(u64, u64), JournalError> {
    let (mut lines, mut count) = (Lines::open(path.to_owned())?, 0);
    while count < most && lines.advance()? {
        count += 1;
    }
    Ok((count, lines.end))
}

/// Leaves a file with its first `length` bytes, and ready for another line.
fn cut(mut file: &File, length: u64) -> io::Result<()> {
    file.set_len(length)?;
    let mut last = [b'\n'];
    if let Some(offset) = length.checked_sub(1) {
        file.read_exact_at(&mut last, offset)?;
    }
    if last == [b'\n'] { Ok(()) } else { file.write_all(b"\n") }
}

fn write_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    out.write_all(b"\n")
}
