//! One worker process, seen from the coordinator. Nothing here can block the caller on it.

use std::{
    env,
    io::{self, ErrorKind, PipeReader, Read},
    net::Shutdown,
    os::{
        fd::OwnedFd,
        unix::{
            net::UnixStream,
            process::{CommandExt, ExitStatusExt},
        },
    },
    path::Path,
    process::{Child, Command, ExitStatus},
    sync::Arc,
    thread,
    time::Duration,
};

use crossbeam::channel::{self, Sender};
use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM};

use super::{
    PoolOptions,
    dispatch::{End, Event, Message},
    output::Output,
    protocol::{self, Order},
};
use crate::device::DeviceError;

/// Still this program after its file has been replaced by a newer build.
const THIS_PROGRAM: &str = "/proc/self/exe";

/// Set in every worker. A program that starts a pool where it should have served would otherwise
/// start itself without end.
const IN_A_WORKER: &str = "CONVSPEC_WORKER";

/// A worker process. Its last event is [`Event::Ended`].
#[derive(Debug)]
pub(super) struct Process {
    orders: Option<Sender<Order>>,
    child: Arc<Mutex<Child>>,
}

impl Process {
    /// Starts a worker whose own parallel loops take `threads`, and sends it its first order.
    pub fn start(
        options: &PoolOptions,
        threads: Option<usize>,
        first: Order,
        deliver: impl Fn(Event) + Send + 'static,
    ) -> Result<Self, DeviceError> {
        if env::var_os(IN_A_WORKER).is_some() {
            let cause = "this program was started as a worker, and did not call `runner::serve`";
            return Err(DeviceError::Machine(cause.to_owned()));
        }
        let executable = options.executable.as_deref();
        let mut command = Command::new(executable.unwrap_or(Path::new(THIS_PROGRAM)));
        if let (None, Ok(name)) = (executable, env::current_exe()) {
            command.arg0(name);
        }
        if let (Some(threads), None) = (threads, env::var_os("RAYON_NUM_THREADS")) {
            command.env("RAYON_NUM_THREADS", threads.to_string());
        }
        // In a group of its own, so that Ctrl-C reaches the coordinator alone.
        command.arg("worker").env(IN_A_WORKER, "1").process_group(0);
        let program = command.get_program().display().to_string();
        let process = Self::spawn(command, deliver).map_err(|error| {
            DeviceError::Machine(format!("cannot start {program} as a worker: {error}"))
        })?;
        process.send(Order::Prefer(options.companions.clone()));
        process.send(first);
        Ok(process)
    }

    fn spawn(mut command: Command, deliver: impl Fn(Event) + Send + 'static) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let (printed, printer) = io::pipe()?;
        rustix::io::ioctl_fionbio(&printed, true)?;
        command.stdin(OwnedFd::from(theirs)).stdout(printer.try_clone()?).stderr(printer);

        let socket = Arc::new(socket);
        let (orders, queue) = channel::unbounded::<Order>();
        let writer = Arc::clone(&socket);
        thread::Builder::new().spawn(move || {
            // The reader reports a worker that has gone.
            let _ = queue.iter().try_for_each(|order| protocol::send(&*writer, &order));
            let _ = writer.shutdown(Shutdown::Write);
        })?;

        let (announce, started) = channel::bounded(1);
        // The worker dies with the thread that started it, so that thread lasts as long as it does.
        thread::Builder::new().spawn(move || {
            let child = command.spawn().map(|child| Arc::new(Mutex::new(child)));
            // It holds the worker's ends of the socket and the pipe.
            drop(command);
            let watched = child.as_ref().ok().cloned();
            let _ = announce.send(child);
            if let Some(child) = watched {
                let output = listen(&socket, &printed, &deliver);
                deliver(Event::Ended(end(reap(&child), output.last_words())));
            }
        })?;
        Ok(Self { orders: Some(orders), child: started.recv().map_err(io::Error::other)?? })
    }

    pub fn send(&self, order: Order) {
        if let Some(orders) = &self.orders {
            // An order to a dead worker is lost with the rest of its work.
            let _ = orders.send(order);
        }
    }

    /// Tells the worker that no more orders will come, so that it ends.
    pub fn close(&mut self) {
        self.orders = None;
    }

    pub fn kill(&self) {
        // It may have ended already.
        let _ = self.child.lock().kill();
    }
}

/// Delivers messages until the socket ends. One thread reads both streams, so that what was printed
/// before a message was sent is known when the message is read.
fn listen(mut socket: &UnixStream, printed: &PipeReader, deliver: &impl Fn(Event)) -> Output {
    let mut output = Output::default();
    let mut chunk = vec![0; 1 << 16];
    let mut unread = Vec::new();
    let mut printing = true;
    loop {
        let mut ended = false;
        if is_readable(socket, printing.then_some(printed), None) {
            match socket.read(&mut chunk) {
                Ok(length @ 1..) => unread.extend_from_slice(&chunk[..length]),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                _ => ended = true,
            }
        }
        // One read empties a full pipe.
        match (&mut &*printed).read(&mut chunk) {
            Ok(0) => printing = false,
            Ok(length) => output.add(&chunk[..length]),
            Err(_) => {}
        }
        let whole = unread.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        for line in unread[..whole].split_inclusive(|&byte| byte == b'\n') {
            let mut message = serde_json::from_slice(line)
                .unwrap_or_else(|error| Message::Bug(format!("a message cannot be read: {error}")));
            output.annotate(&mut message);
            deliver(Event::Said(message));
        }
        unread.drain(..whole);
        if ended {
            return output;
        }
        if !is_readable(socket, None, Some(&Timespec::default())) {
            output.caught_up();
        }
    }
}

/// Waits until either stream can be read, or for `limit`, and says whether the socket can.
fn is_readable(
    socket: &UnixStream,
    printed: Option<&PipeReader>,
    limit: Option<&Timespec>,
) -> bool {
    let mut polled = vec![PollFd::new(socket, PollFlags::IN)];
    polled.extend(printed.map(|printed| PollFd::new(printed, PollFlags::IN)));
    poll(&mut polled, limit).is_ok() && !polled[0].revents().is_empty()
}

/// Waits without holding the lock, which a kill needs.
fn reap(child: &Mutex<Child>) -> io::Result<ExitStatus> {
    loop {
        if let Some(status) = child.lock().try_wait()? {
            return Ok(status);
        }
        thread::sleep(Duration::from_millis(1));
    }
}

fn end(status: io::Result<ExitStatus>, output: String) -> End {
    let signal = status.as_ref().ok().and_then(ExitStatus::signal);
    let cause = match (signal, status) {
        (Some(signal), _) => match signal_hook::low_level::signal_name(signal) {
            Some(name) => format!("the worker died of {name}"),
            None => format!("the worker died of signal {signal}"),
        },
        (None, Ok(status)) => {
            format!("the worker exited with code {}", status.code().unwrap_or(-1))
        }
        (None, Err(error)) => format!("the worker is gone: {error}"),
    };
    let from_outside = matches!(signal, Some(SIGKILL | SIGTERM | SIGINT | SIGHUP | SIGQUIT));
    End { cause, from_outside, output }
}
