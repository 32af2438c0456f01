//! Holds new reports back until all are written, so that an error leaves the old ones whole.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use tempfile::TempDir;

use crate::{
    journal::JournalError,
    plumbing::{Replacement, remove_if_present},
};

/// Finished files that wait for their names.
pub(super) struct Staging {
    out: PathBuf,
    drafts: TempDir,
    names: Vec<String>,
}

impl Staging {
    pub fn new(out: &Path) -> Result<Self, JournalError> {
        fs::create_dir_all(out).map_err(JournalError::writing(out))?;
        let drafts = tempfile::Builder::new().prefix(".draft").tempdir_in(out);
        let drafts = drafts.map_err(|error| JournalError::writing(out)(error.kind().into()))?;
        Ok(Self { out: out.to_owned(), drafts, names: Vec::new() })
    }

    pub fn out(&self) -> &Path {
        &self.out
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn draft(&self) -> io::Result<Replacement> {
        Replacement::in_folder(self.drafts.path())
    }

    pub fn add(&mut self, name: &str, draft: Replacement) -> io::Result<()> {
        draft.commit(&self.waiting(self.names.len()))?;
        self.names.push(name.to_owned());
        Ok(())
    }

    pub fn write(
        &mut self,
        name: &str,
        write: impl FnOnce(&mut Replacement) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut draft = self.draft()?;
        write(&mut draft)?;
        self.add(name, draft)
    }

    /// Gives each file its name, and removes the earlier JUnit of ours that no new file replaced.
    pub fn publish(self, stale: impl Fn(&str) -> bool) -> io::Result<()> {
        for (position, name) in self.names.iter().enumerate() {
            fs::rename(self.waiting(position), self.out.join(name))?;
        }
        for entry in fs::read_dir(&self.out)? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            if stale(&name) && !self.names.contains(&name) && is_our_junit(&self.out.join(&name)) {
                remove_if_present(&self.out.join(name))?;
            }
        }
        Ok(())
    }

    /// A bare number, which a CI job's pattern for reports does not match if a kill leaves it.
    fn waiting(&self, position: usize) -> PathBuf {
        self.drafts.path().join(position.to_string())
    }
}

/// Whether convspec has written reports into the folder.
pub(crate) fn holds_reports(folder: &Path) -> bool {
    ["junit.xml", "junit-001.xml"].iter().any(|name| is_our_junit(&folder.join(name)))
}

/// Other tools give their files the same names, but not their root element.
fn is_our_junit(path: &Path) -> bool {
    let mut start = String::new();
    path.is_file()
        && File::open(path).and_then(|file| file.take(80).read_to_string(&mut start)).is_ok()
        && start.contains(r#"<testsuites name="convspec" "#)
}
