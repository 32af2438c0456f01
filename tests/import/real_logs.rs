//! Logs of real programs, from the folder `logs` in the one that `CONVSPEC_CORPUS` names.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use convspec::{
    conv::{Case, CaseDraft},
    import::{self, Imported},
};

use crate::support::{cases, cases_of, compiled};

fn path(name: &str) -> PathBuf {
    let corpus = env::var_os("CONVSPEC_CORPUS").expect("CONVSPEC_CORPUS names no folder");
    Path::new(&corpus).join("logs").join(name)
}

fn unpacked(name: &str) -> Imported {
    let mut xz = Command::new("xz");
    let mut xz = xz.arg("-dc").arg(path(name)).stdout(Stdio::piped()).spawn().unwrap();
    let opened = import::open(name, xz.stdout.take().unwrap()).unwrap();
    assert!(xz.wait().unwrap().success());
    let imported = opened.converted(name).unwrap();
    assert_eq!(imported.warnings, []);
    imported
}

#[test]
#[ignore = "needs CONVSPEC_CORPUS"]
fn each_sample_gives_the_reading_that_is_beside_it() {
    let files = fs::read_dir(path("")).unwrap().map(|entry| entry.unwrap().path());
    let samples: Vec<_> = files.filter(|file| file.extension().unwrap() == "txt").collect();
    assert!(!samples.is_empty());
    for sample in samples {
        let reading = fs::read_to_string(sample.with_extension("expect")).unwrap();
        let specs = reading.lines().filter(|line| line.starts_with("spec"));
        let expected =
            specs.map(|line| compiled(line.split_once(": ").unwrap().1).cases[0].case.draft());
        let imported = import::convert("in", &fs::read_to_string(&sample).unwrap()).unwrap();
        let cases = compiled(&imported.spec).cases;
        // The readings state the fused steps in words alone.
        let plain = |case: &Case| CaseDraft { fusion: Default::default(), ..case.draft() };
        assert!(cases.iter().map(|node| plain(&node.case)).eq(expected), "{}", imported.spec);
        assert_eq!(imported.spec.contains("bias = true"), !reading.contains("fused: none"));
    }
}

#[test]
#[ignore = "needs CONVSPEC_CORPUS"]
fn resnet50_in_training_has_68_convolutions() {
    assert_eq!(cases_of(&unpacked("pytorch_resnet50.cudnn.xz").spec).len(), 68);
}

/// The module gives knobs by number and the log by name, so this holds the names to the numbers.
#[test]
#[ignore = "needs CONVSPEC_CORPUS"]
fn a_jax_programs_log_holds_the_convolutions_and_engines_of_its_module() {
    let logged = cases_of(&unpacked("jax_layers.cudnn.xz").spec);
    let compiled = cases(&fs::read_to_string(path("jax_layers.hlo")).unwrap());
    assert_eq!(compiled.len(), 3);
    for case in compiled {
        let (name, engine) = case.split_once("algo=heuristic").unwrap();
        let own = format!("{name}algo=");
        assert!(logged.iter().any(|it| it.starts_with(&own) && it.contains(engine)), "{case}");
    }
}
