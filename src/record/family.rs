//! The recorded command and all the processes that descend from it.

use std::{
    fs, io,
    os::unix::process::{CommandExt, ExitStatusExt},
    process::{Command, ExitStatus},
    time::Instant,
};

use rustix::process::{self, Pid, Resource, Signal, WaitOptions};

/// They stay in this process's group, so that they keep the terminal.
pub(super) struct Family {
    command: Pid,
    /// A child of this process that is no part of the program.
    stranger: Option<Pid>,
    ended: Option<(ExitStatus, Instant)>,
}

impl Family {
    pub fn start(command: &mut Command, stranger: Option<Pid>) -> io::Result<Self> {
        // Orphans then become children of this process, where they can still be found.
        let _ = process::set_child_subreaper(Some(process::getpid()));
        if process::getrlimit(Resource::Fsize).current.is_some() {
            // A log that reaches the limit on a file's size must end, and not end the program.
            // SAFETY: `signal` may be called between fork and exec.
            unsafe {
                command.pre_exec(|| {
                    libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
                    Ok(())
                })
            };
        }
        Ok(Self { command: Pid::from_child(&command.spawn()?), stranger, ended: None })
    }

    /// How and when the command itself ended, if it has.
    pub fn command_ended(&mut self) -> Option<(ExitStatus, Instant)> {
        while let Ok(Some((pid, status))) = process::wait(WaitOptions::NOHANG) {
            if pid == self.command {
                self.ended = Some((ExitStatus::from_raw(status.as_raw()), Instant::now()));
            }
        }
        self.ended
    }

    pub fn is_gone(&mut self) -> bool {
        // A process that forks and ends during the search is still listed until it is waited for.
        self.command_ended().is_some() && self.members().is_empty()
    }

    pub fn signal(&self, signal: Signal) {
        for member in self.members() {
            // It may have ended since.
            let _ = process::kill_process(member, signal);
        }
    }

    fn members(&self) -> Vec<Pid> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let pids = entries.filter_map(|entry| pid(entry.file_name().to_str()?));
        let mut others: Vec<_> = pids.filter_map(|pid| Some((pid, parent(pid)?))).collect();
        others.retain(|&(pid, _)| Some(pid) != self.stranger);
        let mut members = vec![process::getpid()];
        let mut searched = 0;
        while let Some(&member) = members.get(searched) {
            members.extend(others.extract_if(.., |it| it.1 == member).map(|(pid, _)| pid));
            searched += 1;
        }
        members.split_off(1)
    }
}

fn pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok()?)
}

fn parent(of: Pid) -> Option<Pid> {
    let stat = fs::read(format!("/proc/{}/stat", of.as_raw_nonzero())).ok()?;
    // The program's name comes before, in brackets, and may hold anything.
    pid(String::from_utf8_lossy(&stat).rsplit_once(')')?.1.split_whitespace().nth(1)?)
}
