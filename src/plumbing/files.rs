//! Replacing a file so that readers see all of the old one or all of the new one.

use std::{
    fs::{self, File, Permissions},
    io::{self, BufWriter, Write},
    os::unix::fs::{MetadataExt, PermissionsExt, fchown},
    path::{self, Component, Path, PathBuf},
};

use tempfile::NamedTempFile;

/// A file's next content. Dropping it without [`Self::commit`] leaves the old one as it was.
#[derive(Debug)]
pub struct Replacement {
    out: BufWriter<File>,
    draft: tempfile::TempPath,
}

impl Replacement {
    /// Starts an empty draft in the folder that is to hold the file.
    pub fn in_folder(folder: &Path) -> io::Result<Self> {
        let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        // The umask narrows these permissions, as it does for any new file.
        let everyone = Permissions::from_mode(0o666);
        let draft =
            tempfile::Builder::new().prefix(".draft").permissions(everyone).tempfile_in(folder);
        let (file, draft) = draft.map(NamedTempFile::into_parts).map_err(|error| {
            // The draft's random name would only distract from the cause.
            io::Error::from(error.kind())
        })?;
        Ok(Self { out: BufWriter::with_capacity(1 << 16, file), draft })
    }

    /// Puts the draft on the disk and gives it its name.
    pub fn commit(self, path: &Path) -> io::Result<()> {
        self.out.into_inner()?.sync_data()?;
        Ok(self.draft.persist(path)?)
    }
}

impl Write for Replacement {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes)
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.out.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Creates or replaces `path` with what `write` writes, or on an error leaves it as it was.
pub fn replace_file(
    path: &Path,
    write: impl FnOnce(&mut Replacement) -> io::Result<()>,
) -> io::Result<()> {
    let mut replacement = Replacement::in_folder(path.parent().unwrap_or(Path::new(".")))?;
    write(&mut replacement)?;
    replacement.commit(path)
}

pub(crate) fn replace_text(path: &Path, text: &str) -> io::Result<()> {
    replace_file(path, |out| out.write_all(text.as_bytes()))
}

pub(crate) fn replace_json(path: &Path, value: &impl serde::Serialize) -> io::Result<()> {
    replace_file(path, |out| writeln!(out, "{}", serde_json::to_string_pretty(value)?))
}

/// Who owns a file after [`rewrite_file`].
#[derive(PartialEq)]
pub(crate) enum Owner {
    /// Where that is not allowed, the file is left as it was.
    Same,
    Writer,
}

/// Replaces the content of a file that exists. Links to it and its permissions stay as they are.
pub(crate) fn rewrite_file(path: &Path, bytes: &[u8], owner: Owner) -> io::Result<()> {
    let (target, old) = (path.canonicalize()?, path.metadata()?);
    replace_file(&target, |draft| {
        if owner == Owner::Same {
            fchown(draft.out.get_ref(), Some(old.uid()), Some(old.gid()))?;
        }
        draft.out.get_ref().set_permissions(old.permissions())?;
        draft.write_all(bytes)
    })
}

pub(crate) fn remove_if_present(path: &Path) -> io::Result<()> {
    fs::remove_file(path)
        .or_else(|e| if e.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(e) })
}

/// Where a path leads, without links or `..`, or would lead once its folders are made.
pub(crate) fn resolved(path: &Path) -> PathBuf {
    // As many as Linux follows.
    following(path, &mut 40)
}

fn following(path: &Path, links: &mut u32) -> PathBuf {
    let mut whole = PathBuf::new();
    for part in path::absolute(path).as_deref().unwrap_or(path).components() {
        match part {
            Component::ParentDir => _ = whole.pop(),
            part => whole.push(part),
        }
        match (fs::metadata(&whole), fs::read_link(&whole)) {
            // A link to what is not there yet. A loop of links is another error.
            (Err(error), Ok(target)) if error.kind() == io::ErrorKind::NotFound && *links > 0 => {
                *links -= 1;
                whole = following(&whole.with_file_name(target), links);
            }
            _ => whole = whole.canonicalize().unwrap_or(whole),
        }
    }
    whole
}
