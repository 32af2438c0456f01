//! Workers and the coordinator are killed at random, and the results are those of a calm run.

use std::{env, thread, time::Duration};

use rustix::process::Signal;

use crate::{
    common::wait_until,
    support::{
        Background, Dice, SLOW, convspec, living_parent, passing_but, sandbox, signal, statuses,
    },
};

const CASES: u32 = 60;

const FAULTS: &str = r#"{"fault": "illegal_access", "algo": "direct", "seed": 7},
    {"fault": "abort", "algo": "im2col", "seed": 31},
    {"fault": "off_by_one", "algo": "im2col", "seed": 32}"#;

/// After this many blows the run is left to finish, however slow the machine is.
const BLOWS: usize = 25;

/// `CHAOS_SEEDS=100` tries more seeds.
#[test]
fn the_results_are_those_of_an_undisturbed_run() {
    let calm = sandbox(CASES);
    convspec(&calm, FAULTS, "run s.conv --out r --device cpu").exits(1);
    let expected = statuses(&calm, "r");
    let failures = [
        (7, "direct crash, im2col pass"),
        (31, "direct pass, im2col crash"),
        (32, "direct pass, im2col wrong"),
    ];
    assert_eq!(expected, passing_but(CASES, &failures));

    for seed in 0..env::var("CHAOS_SEEDS").map_or(2, |count| count.parse().unwrap()) {
        assert_eq!(disturbed(Dice(seed)), expected, "seed {seed}");
    }
}

fn disturbed(mut dice: Dice) -> Vec<String> {
    let sandbox = sandbox(CASES);
    let plants = format!("{FAULTS}, {SLOW}");
    let mut blows = 0;
    loop {
        let started = sandbox.path("r/run.json").exists();
        let words =
            if started { "resume r" } else { "run s.conv --out r --device cpu:2 --threads 2" };
        let mut run = Background::start(&sandbox, &plants, words);
        let mut seen = Vec::new();
        let mut stopped = false;
        while blows < BLOWS && !stopped {
            thread::sleep(Duration::from_secs_f64(0.1 * dice.roll()));
            if run.has_ended() {
                break;
            }
            blows += 1;
            let workers = run.workers();
            let how = if dice.roll() < 0.7 { Signal::KILL } else { Signal::TERM };
            stopped = dice.roll() < 0.25;
            let worker = workers.get((dice.roll() * workers.len() as f64) as usize).copied();
            if let Some(victim) = if stopped { Some(run.pid()) } else { worker } {
                signal(victim, how);
            }
            seen.extend(workers);
        }
        let code = run.wait();
        wait_until(|| seen.iter().all(|&worker| living_parent(worker).is_none()));
        if !stopped {
            assert_eq!(code, 1, "{}", sandbox.read("background.log"));
            return statuses(&sandbox, "r");
        }
    }
}
