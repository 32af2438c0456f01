//! Times `convspec report` on a made-up journal, and measures its peak memory.
//!
//! `cargo bench --bench report -- [CASES [CHECKS [FOLDER]]]`. A folder that is named is kept.

use std::{
    env, fs,
    path::Path,
    process::{Command, ExitCode},
    time::Instant,
};

use convspec::{
    compiler::CaseId,
    conv::{Algo, Bytes},
    journal::{CaseRecord, FORMAT_VERSION, JournalWriter, RunRecord, Selected},
    oracle::Status,
    outcome::{Check, Exactness, Precision},
};
use serde_json::json;

const DEVICES: u32 = 8;
const GOAL_SECONDS_FOR_A_MILLION: f64 = 10.0;
const GOAL_MEGABYTES: f64 = 200.0;

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let number = |at: usize| arguments.get(at).map(|text| text.parse::<u32>().expect("a number"));
    let (cases, checks) = (number(0).unwrap_or(1_000_000), number(1).unwrap_or(4));
    let scratch = tempfile::tempdir().unwrap();
    let folder = arguments.get(2).map_or(scratch.path(), Path::new);
    write_journal(folder, cases, checks);
    let journal = Bytes(fs::metadata(folder.join("results.jsonl")).unwrap().len());

    let started = Instant::now();
    let ran =
        Command::new(env!("CARGO_BIN_EXE_convspec")).arg("report").arg(folder).output().unwrap();
    let seconds = started.elapsed().as_secs_f64();
    assert_eq!(ran.status.code(), Some(1), "{}", String::from_utf8_lossy(&ran.stderr));

    let (processor, megabytes) = children_usage();
    let page = Bytes(fs::metadata(folder.join("report.html")).unwrap().len());
    println!("{cases} cases of {checks} checks, a journal of {journal}, report.html of {page}");
    println!("{seconds:.1} s ({processor:.1} s of processor time), {megabytes:.0} MB at the peak");
    let allowed = GOAL_SECONDS_FOR_A_MILLION * f64::from(cases) / 1e6;
    let met = seconds < allowed && megabytes < GOAL_MEGABYTES;
    println!("goal of {allowed} s and {GOAL_MEGABYTES} MB: {}", if met { "met" } else { "MISSED" });
    if met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Processor seconds, and the peak of resident megabytes.
fn children_usage() -> (f64, f64) {
    // SAFETY: `rusage` is plain numbers, for which zeros are valid, and the call only fills it in.
    let usage = unsafe {
        let mut usage = std::mem::zeroed::<libc::rusage>();
        assert_eq!(libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage), 0);
        usage
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    (seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_maxrss as f64 * 1024.0 / 1e6)
}

fn write_journal(folder: &Path, cases: u32, checks: u32) {
    let mut writer = JournalWriter::claim(folder).unwrap();
    writer.start(&run(), (0..cases).map(selected), &()).unwrap();
    for step in 0..cases {
        // A large prime scatters the entries, as the scheduler's order does.
        let entry = (u64::from(step) * 2_654_435_761 % u64::from(cases)) as u32;
        let Selected { class, case, .. } = selected(entry);
        let checks: Vec<_> = (0..checks).map(|index| check(entry, index)).collect();
        let record = CaseRecord {
            format_version: FORMAT_VERSION,
            entry,
            class,
            name: case.to_string(),
            status: Check::worst(&checks),
            device: format!("gpu:{}", step % DEVICES),
            finished: 3600.0 * f64::from(step) / f64::from(cases),
            seconds: 0.031,
            checks,
        };
        writer.append(&record).unwrap();
    }
    writer.flush().unwrap();
    writer.save_run(&run()).unwrap();
}

fn run() -> RunRecord {
    let device = |ordinal| {
        let library = json!({"path": "made up", "version": "9.0.0"});
        let info = json!({
            "kind": {"gpu": ordinal}, "model": "Made-up GPU", "sm": 90,
            "total_memory": Bytes::mib(8192), "free_memory": Bytes::mib(8192),
            "libraries": {"driver": "made up", "cudnn": library, "nvrtc": library},
        });
        json!({
            "label": format!("gpu:{ordinal}"), "info": info, "memory_limit": Bytes::mib(4096),
            "memory": {"peak": Bytes::mib(3000), "outside_arena": 0}, "restarts": 0, "incidents": [],
        })
    };
    let run = json!({
        "format_version": FORMAT_VERSION, "convspec": "bench", "command": [], "host": "bench",
        "started": 0, "seconds": 3600, "fingerprint": "", "work": "check", "passes": "both",
        "on": "any", "allow_no_memory": false, "environment": {}, "timings": {},
        "devices": (0..DEVICES).map(device).collect::<Vec<_>>(), "ending": "finished",
    });
    serde_json::from_value(run).unwrap()
}

fn selected(entry: u32) -> Selected {
    let pick = |words: &[&'static str], every: u32| words[(entry / every) as usize % words.len()];
    let name = format!(
        "dir={} type={} layout={} input={}x64x56x56 filter=128x64x3x3 stride=2 pad=1",
        pick(&["fwd", "dgrad", "wgrad"], 1),
        pick(&["f32", "f16", "bf16"], 3),
        pick(&["nchw", "nhwc"], 9),
        entry / 18 + 1,
    );
    let (class, source) =
        (format!("night.sweep.t{}", entry / 20_000), "specs/night.conv:12".into());
    Selected {
        entry,
        id: CaseId(entry),
        class,
        case: name.parse().unwrap(),
        source,
        settings: Default::default(),
        expect: Vec::new(),
    }
}

/// One check in four is declined, and one case in a hundred fails.
fn check(entry: u32, index: u32) -> Check {
    let algo = Algo::Engine { index, knobs: Vec::new() };
    if index % 4 == 3 {
        return Check::because(algo, Status::Unsupported, "CUDNN_STATUS_NOT_SUPPORTED");
    }
    if index == 0 && entry.is_multiple_of(100) {
        return Check::because(algo, Status::Wrong, "a made-up failure");
    }
    let bound = 1e-5 * (1 + entry % 997) as f32;
    Check {
        exact: Some(Exactness { thin_rounds: 0, covered: 1.0 }),
        precision: Some(Precision {
            error: bound / (3 + (entry + index) % 89) as f32,
            bound,
            conclusive: true,
        }),
        workspace: Some(Bytes(u64::from(index) << 20)),
        executions: 2,
        ..Check::new(algo, Status::Pass)
    }
}
