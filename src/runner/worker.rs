//! The inside of a worker process: one device, and a thread for each case in flight.

use std::{
    cell::Cell,
    fs::{self, File},
    io::{self, BufRead, BufReader},
    os::{fd::AsFd, unix::net::UnixStream},
    panic,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    thread,
};

use crossbeam::channel::{self, Receiver, Sender};
use parking_lot::Mutex;
use rustix::process::{Resource, Rlimit, Signal};

use super::{
    dispatch::{Message, PULSE},
    protocol::{self, Order},
};
use crate::{
    checker::{Checker, Peers, Progress, STACK_BYTES, Task},
    conv::Bytes,
    device::{self, Device, DeviceError, DeviceRequest},
};

/// How a worker's service ended. In either case the process is to end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Served {
    /// Its work is done.
    Idle,
    /// Threads are still inside the library, or it has failed, so its exit handlers may hang.
    Abandoned,
}

/// Makes this process a worker of the coordinator that started it.
///
/// It is an error if standard input is not the coordinator's socket.
pub fn serve() -> io::Result<Served> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    socket.peer_addr()?;
    // A helper process of a library must not inherit the socket and hold it open.
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    // The socket's end would not reach a worker that is stopped.
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
    // Crashes are expected, and a night of them would fill the disk with cores.
    rustix::process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
    // Caught, a limit on the size of files is an error of the write, and no crash of a check.
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::new(AtomicBool::new(false)))?;
    // Only for `ps`, which would show a process that was started through /proc as `exe`.
    let _ = fs::write("/proc/self/comm", "convspec");

    let (end, ended) = channel::unbounded();
    let orders = BufReader::new(socket.try_clone()?);
    let service = Arc::new(Service { socket: Mutex::new(socket), tasks: AtomicUsize::new(0), end });
    let witness = Arc::clone(&service);
    // A hook hears of every thread's panic, and before unwinding can turn it into a crash.
    panic::set_hook(Box::new(move |panic| {
        witness.say(&Message::Bug(panic.to_string().replace('\n', " ")));
        witness.finish(Served::Abandoned);
    }));
    service.spawn(|service| service.obey(orders));
    loop {
        match ended.recv_timeout(PULSE) {
            Ok(served) => return Ok(served),
            Err(_) if service.is_busy() => service.say(&Message::Pulse),
            Err(_) => {}
        }
    }
}

struct Service {
    socket: Mutex<UnixStream>,
    /// Those that were received and are not done.
    tasks: AtomicUsize,
    end: Sender<Served>,
}

impl Service {
    fn obey(self: &Arc<Self>, orders: impl BufRead) -> Result<(), DeviceError> {
        let (queue, tasks) = channel::unbounded();
        for line in orders.lines().map_while(Result::ok) {
            let order = serde_json::from_str(&line);
            match order.map_err(|error| {
                DeviceError::Machine(format!("an order cannot be read: {error}"))
            })? {
                Order::Prefer(files) => device::prefer(files),
                Order::List { cudnn, chosen } => {
                    self.say(&Message::Gpus(device::list_gpus(
                        cudnn.as_deref(),
                        chosen.as_deref(),
                    )?));
                    self.finish(Served::Abandoned);
                }
                Order::Open { request, lanes, turns } => {
                    self.open(&request, Peers::new(lanes).beside(turns), lanes, &tasks)?
                }
                Order::Run(task) => {
                    self.tasks.fetch_add(1, Ordering::SeqCst);
                    queue.send(task).expect("this thread holds a receiver");
                }
            }
        }
        self.finish(if self.is_busy() { Served::Abandoned } else { Served::Idle });
        // The lanes stay parked on the queue: they must not tear the device down during the exit.
        loop {
            thread::park();
        }
    }

    fn open(
        self: &Arc<Self>,
        request: &DeviceRequest,
        peers: Peers,
        lanes: usize,
        tasks: &Receiver<Task>,
    ) -> Result<(), DeviceError> {
        let shared = Arc::new((Device::open(request)?, peers));
        for lane in 0..lanes {
            let (shared, tasks) = (Arc::clone(&shared), tasks.clone());
            self.spawn(move |service| service.work(&shared, &tasks, lane == 0));
        }
        Ok(())
    }

    /// The first lane speaks for all: the device is ready once one of them can take a task.
    fn work(
        &self,
        (device, peers): &(Device, Peers),
        tasks: &Receiver<Task>,
        first: bool,
    ) -> Result<(), DeviceError> {
        let checker = Checker::new(device, peers)?;
        if first {
            self.say(&Message::Ready(Box::new(device.info().clone())));
        }
        let told = Cell::new(Bytes(0));
        let report = |progress| {
            let peak = || device.arena.peak();
            if matches!(progress, Progress::Checked { .. }) && told.replace(peak()) != told.get() {
                self.say(&Message::Memory(device.memory_use()));
            }
            self.say(&Message::Progress(progress));
        };
        for task in tasks {
            if let Err(error) = checker.run(&task, &report) {
                // Said before the checker is dropped, which may hang on a broken device.
                self.fail(error);
                break;
            }
            let memory = device.memory_use();
            self.tasks.fetch_sub(1, Ordering::SeqCst);
            self.say(&Message::TaskDone(memory));
        }
        Ok(())
    }

    /// Starts a thread whose error ends the service.
    fn spawn(
        self: &Arc<Self>,
        body: impl FnOnce(&Arc<Self>) -> Result<(), DeviceError> + Send + 'static,
    ) {
        let service = Arc::clone(self);
        let spawned = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            if let Err(error) = body(&service) {
                service.fail(error);
            }
        });
        if let Err(error) = spawned {
            self.fail(DeviceError::Machine(format!("cannot start a thread: {error}")));
        }
    }

    fn is_busy(&self) -> bool {
        self.tasks.load(Ordering::SeqCst) > 0
    }

    fn say(&self, message: &Message) {
        let socket = self.socket.lock();
        if protocol::send(&*socket, message).is_err() {
            self.finish(Served::Abandoned);
        }
    }

    fn fail(&self, error: DeviceError) {
        self.say(&Message::Failed(error));
        self.finish(Served::Abandoned);
    }

    fn finish(&self, served: Served) {
        // Only the first end is awaited.
        let _ = self.end.send(served);
    }
}
