//! `convspec selftest`.

use std::{
    fmt::Display,
    io::{self, Write},
    time::Instant,
};

use crate::{
    cli::{
        exit::{Exit, Stop, print, say},
        running::{DeviceArgs, devices::start_pool},
    },
    compiler::printable,
    conv::{Keyword, RunSettings},
    outcome::{PLANT_VARIABLE, Work},
    report::quoted,
    runner::PoolOptions,
    selftest::{Extent, Misjudged, Score, Selftest, Share},
};

/// How many mistakes are shown for each fault.
const SHOWN: usize = 3;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  convspec selftest
  convspec selftest --device cpu --quick

Exit codes: 0 every fault caught with its right status and no alarm without one, 1 otherwise, \
2 bad arguments, 3 the machine.")]
pub(crate) struct Args {
    /// Plant each fault in a few small cases only
    #[arg(long)]
    quick: bool,

    /// Chooses the data, and which of the shapes each fault is planted in
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    #[command(flatten)]
    devices: DeviceArgs,
}

pub(crate) fn run(args: Args) -> Result<Exit, Stop> {
    let started = Instant::now();
    let selftest = Selftest::new(if args.quick { Extent::Quick } else { Extent::Full }, args.seed);
    let options = PoolOptions { plants: selftest.plants(), ..args.devices.options() };
    let mut pool = start_pool(&options, Work::Check.into())?;
    if std::env::var_os(PLANT_VARIABLE).is_some() {
        say(format!("warning: the faults of {} take the place of the selftest's", PLANT_VARIABLE));
    }
    say(format!("running {} cases, with planted faults and without", selftest.cases()));
    let score = selftest.run(&mut pool, |phase, score| {
        let (seconds, mistakes) = (started.elapsed().as_secs_f64(), score.mistakes.len());
        say(format!("{seconds:5.1} s  finished {phase}; mistakes so far: {mistakes}"));
    })?;
    for device in pool.workers().iter().map(|worker| &worker.record) {
        for trouble in device.incidents.iter().chain(&device.retired) {
            say(format!("warning: {}: {}", device.label, printable(trouble)));
        }
    }
    print(|out| {
        write_table(out, &score)?;
        write_mistakes(out, &score, &options)?;
        write_conclusion(out, &score)
    })?;
    Ok(if score.passed() { Exit::Success } else { Exit::Failures })
}

fn write_table(out: &mut dyn Write, score: &Score) -> io::Result<()> {
    let mut line = |fault: &str, right: &str, oracle: &dyn Display, customary: &dyn Display| {
        writeln!(out, "{fault:<25} {right:<25} {oracle:>14}  {customary:>14}")
    };
    line("fault", "right status", &"convspec", &"customary test")?;
    for row in &score.faults {
        let right: Vec<_> = row.right.iter().map(|status| status.word()).collect();
        let fault = row.fault.map_or("", Keyword::word);
        line(fault, &right.join(" or "), &row.oracle, &row.customary)?;
    }
    let oracle: Share = score.faults.iter().map(|row| row.oracle).sum();
    let customary: Share = score.faults.iter().map(|row| row.customary).sum();
    line("all faults caught", "", &oracle, &customary)?;
    line("alarms without a fault", "", &score.sound.oracle, &score.sound.customary)?;
    writeln!(
        out,
        "\nThe figures count checks. The customary test is rtol = atol = 0.01 on real data."
    )?;
    for (name, count) in &score.catalogued {
        writeln!(
            out,
            "Not counted, as they show the catalogue's fault {name} without a plant: {count}."
        )?;
    }
    match score.not_run {
        0 => Ok(()),
        count => writeln!(out, "Not counted, as declined or past the memory limit: {count}."),
    }
}

fn write_mistakes(out: &mut dyn Write, score: &Score, options: &PoolOptions) -> io::Result<()> {
    for row in score.rows() {
        let mut mistakes = score.mistakes.iter().filter(|mistake| mistake.fault == row.fault);
        let fault = row.fault.map_or("no fault", Keyword::word);
        for mistake @ Misjudged { check, .. } in mistakes.by_ref().take(SHOWN) {
            let reason = check.reason.iter().map(|reason| format!(": {}", printable(reason)));
            let reason: String = reason.collect();
            writeln!(out, "\n{fault} in {} was judged `{}`{reason}", check.algo, check.status)?;
            writeln!(out, "    {}", command(mistake, options))?;
        }
        if let more @ 1.. = mistakes.count() {
            writeln!(out, "\nand {more} more with {fault}")?;
        }
    }
    Ok(())
}

/// The shell command that runs the one check again, with its fault.
fn command(Misjudged { fault, node, check }: &Misjudged, options: &PoolOptions) -> String {
    let settings = RunSettings { algo: vec![check.algo.selector()], ..(*node.settings).clone() };
    let plant = fault.map(|fault| format!(r#"{}='[{{"fault":"{fault}"}}]' "#, PLANT_VARIABLE));
    let cudnn = options.cudnn.as_ref().and_then(|path| path.to_str());
    let cudnn = cudnn.map(|path| format!(" --cudnn {}", quoted(path)));
    let (plant, cudnn) = (plant.unwrap_or_default(), cudnn.unwrap_or_default());
    format!("{plant}convspec run --device {}{cudnn} -e '{}{settings}'", options.devices, node.case)
}

fn write_conclusion(out: &mut dyn Write, score: &Score) -> io::Result<()> {
    if score.passed() {
        return writeln!(out, "\nselftest passed: every fault was caught, and no alarm was false");
    }
    let planted = score.mistakes.iter().filter(|mistake| mistake.fault.is_some()).count();
    let counts = [
        ("planted checks without their right status", planted),
        ("fault-free checks that did not pass", score.mistakes.len() - planted),
        ("rows in which nothing ran", score.rows().filter(|row| row.oracle.of == 0).count()),
    ];
    writeln!(out, "\nselftest FAILED")?;
    let mut causes = counts.into_iter().filter(|&(_, count)| count > 0);
    causes.try_for_each(|(what, count)| writeln!(out, "    {what}: {count}"))
}
