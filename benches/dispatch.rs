//! How fast the dispatcher and the journal are, and whether a long run's memory stays flat.
//!
//! `cargo bench --bench dispatch` runs 10^5 and 10^6 cases on 64 worker processes whose devices
//! take no time, and 10^5 on two real CPU workers. The idle workers are this program, which answers
//! each case at once with as many checks as cuDNN has. It exits with 1 if a goal is missed.

use std::{
    env, fs,
    io::{self, BufRead, BufReader, BufWriter, Write},
    ops::ControlFlow,
    os::{fd::AsFd, unix::net::UnixStream},
    path::{Path, PathBuf},
    process::ExitCode,
    time::Instant,
};

use convspec::{
    checker::{Progress, Stage},
    compiler::{self, Program},
    conv::{Algo, Bytes, Knob},
    device,
    journal::{Ending, JournalWriter},
    oracle::Status,
    outcome::{Check, Exactness, MemoryUse, Outcome, Phase, Precision},
    runner::{
        self, DeviceChoice, Journaling, MemoryLimit, Observer, Order, Pool, PoolOptions, Remaining,
        RunOptions,
        dispatch::{Message, Worker},
    },
};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// What 64 GPUs give at the highest rate that one has reached.
const CASES_A_SECOND: f64 = 64.0 * 215.0;

/// From a fifth of the run to its end. A leak of 16 bytes a case is past it at 10^6 cases.
const MOST_GROWTH_MIB: f64 = 12.0;

fn main() -> Result<ExitCode> {
    if env::args().nth(1).as_deref() == Some("worker") {
        take_no_time()?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut met = true;
    for cases in [100_000, 1_000_000] {
        let (speed, growth) = measure("64 devices that take no time", cases, 64, None)?;
        met &= speed >= CASES_A_SECOND && growth <= MOST_GROWTH_MIB;
    }
    let real = Some(env!("CARGO_BIN_EXE_convspec").into());
    met &= measure("2 CPU devices", 100_000, 2, real)?.1 <= MOST_GROWTH_MIB;
    println!(
        "goals: {CASES_A_SECOND} cases a second, and at most {MOST_GROWTH_MIB} MiB of growth: {}",
        if met { "met" } else { "MISSED" }
    );
    Ok(if met { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Gives the cases a second, and the growth in MiB of the coordinator and its workers together.
fn measure(
    what: &str,
    cases: u32,
    workers: usize,
    executable: Option<PathBuf>,
) -> Result<(f64, f64)> {
    let spec = format!("input=1x1x4x4 filter=1x1x3x3 layout=nchw|nhwc seed=1..{}", cases / 2);
    let graph = compiler::compile(&Program::inline(spec))?;
    let memory_limit = Some(MemoryLimit::Fixed(Bytes::mib(16)));
    let devices = DeviceChoice::Cpu(workers);
    let mut pool =
        Pool::start(&PoolOptions { devices, memory_limit, executable, ..PoolOptions::default() })?;

    let options = RunOptions::default();
    let entries: Vec<_> = (0..cases).collect();
    let run = pool.new_run(&options, runner::fingerprint(&graph, 0..cases));
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let selected = entries.iter().map(|&entry| runner::selected(&graph, entry));
    let mut writer = JournalWriter::claim(folder.path())?;
    writer.start(&run, selected, &())?;
    let remaining = Remaining::all(&graph, &entries, &run);

    let busy = processor_seconds();
    let (started, mut early) = (Instant::now(), EarlyMemory(None));
    let known = convspec::fault::Faults::default();
    let journaling =
        Journaling::new(&graph, &mut writer, run, remaining, started, (&mut early, &known));
    let (run, written) = journaling.run(&mut pool, &options);
    let speed = f64::from(cases) / started.elapsed().as_secs_f64();
    let microseconds = (processor_seconds() - busy) * 1e6 / f64::from(cases);
    written?;
    assert_eq!(run.ending, Some(Ending::Finished));

    let (early, late) =
        (early.0.ok_or("the run ended before its memory was read")?, resident_mib());
    let journal = Bytes(fs::metadata(folder.path().join("results.jsonl"))?.len());
    println!(
        "{what}, {cases} cases: {speed:.0} cases a second, {microseconds:.0} us of processor \
         time a case, journal {journal}, memory {early:.1} MiB at a fifth and \
         {late:.1} MiB at the end"
    );
    Ok((speed, late - early))
}

struct EarlyMemory(Option<f64>);

impl Observer for EarlyMemory {
    fn tick(&mut self, _: &[Worker], remaining: &Remaining) -> ControlFlow<Ending> {
        if remaining.records() * 5 <= remaining.total() * 4 {
            self.0.get_or_insert_with(resident_mib);
        }
        ControlFlow::Continue(())
    }
}

/// The files of this name in /proc of this process and its children.
fn family(file: &str) -> Vec<String> {
    let own = f64::from(std::process::id());
    let read = |process: &Path, file| fs::read_to_string(process.join(file)).unwrap_or_default();
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten().map(|entry| entry.path());
    let ours = processes.filter(|process| {
        let status = read(process, "status");
        !process.is_symlink()
            && [field(&status, "Pid:"), field(&status, "PPid:")].contains(&Some(own))
    });
    ours.map(|process| read(&process, file)).collect()
}

fn field(status: &str, name: &str) -> Option<f64> {
    status.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
}

fn resident_mib() -> f64 {
    family("status").iter().filter_map(|status| field(status, "RssAnon:")).sum::<f64>() / 1024.0
}

/// User and system time, which other programs on the machine disturb less than wall time.
fn processor_seconds() -> f64 {
    let stats = family("stat");
    let times = stats
        .iter()
        .filter_map(|stat| stat.rsplit_once(") "))
        .flat_map(|(_, rest)| rest.split(' ').skip(11).take(2));
    // Linux counts them in hundredths of a second.
    times.filter_map(|ticks| ticks.parse::<f64>().ok()).sum::<f64>() / 100.0
}

/// A worker whose device passes 18 checks of every case at once.
fn take_no_time() -> Result<()> {
    let check = |index| Check {
        exact: Some(Exactness { thin_rounds: 0, covered: 1.0 }),
        precision: Some(Precision { error: 1.234_567e-7, bound: 9.536_743e-7, conclusive: true }),
        workspace: Some(Bytes(4096)),
        executions: 2,
        ..Check::new(Algo::Engine { index, knobs: vec![Knob { kind: 2, value: 4 }] }, Status::Pass)
    };
    let mut outcome = Outcome { checks: (0..18).map(check).collect(), ..Outcome::default() };
    outcome.timings.add(Phase::Library, 1e-6);

    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut out = BufWriter::with_capacity(1 << 16, &socket);
    for line in BufReader::new(&socket).lines() {
        let mut say = |message: Message| -> Result<()> {
            serde_json::to_writer(&mut out, &message)?;
            Ok(out.write_all(b"\n")?)
        };
        if let Order::Run(task) = serde_json::from_str(&line?)? {
            for case in task.cases.iter().map(|case| case.id) {
                for stage in [Stage::Planning, Stage::Preparing, Stage::Running] {
                    say(Message::Progress(Progress::Entering { case, stage, algo: None }))?;
                }
                say(Message::Progress(Progress::Finished { case, outcome: outcome.clone() }))?;
            }
            say(Message::TaskDone(MemoryUse::default()))?;
        } else {
            say(Message::Ready(Box::new(device::cpu_info())))?;
        }
        out.flush()?;
    }
    Ok(())
}
