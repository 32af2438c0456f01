//! The commands of the cluster jobs and CI recipes, run as their schedulers would run them.

use std::{fs, process::Command, time::Duration};

use crate::{
    common::{Ran, Sandbox, with_enough_time},
    support::{records, sandbox},
};

/// The one block of literal text in a manifest.
fn script(manifest: &str) -> String {
    let block = manifest.split_once("- |\n").unwrap().1;
    let indent = &block[..block.len() - block.trim_start().len()];
    block.lines().take_while(|line| line.starts_with(indent)).collect::<Vec<_>>().join("\n")
}

/// Runs two shards, of which the first is cut short and started again, and merges at each step.
fn run_and_merge(sandbox: &Sandbox, shard: impl Fn(&str) -> Ran, merge: impl Fn() -> Ran) {
    shard("0").exits(0);
    merge().exits(4);
    shard("1").exits(0);
    sandbox.write("a b/shard-0/results.jsonl", "");
    merge().exits(4);
    shard("0").exits(0);
    merge().exits(0);
    assert_eq!(records(sandbox, "a b/shard-0").len(), 3);
    assert_eq!(sandbox.read("a b/junit.xml").matches("<testcase ").count(), 6);
}

#[test]
fn the_kubernetes_jobs_run_resume_and_merge() {
    let sandbox = sandbox(6);
    let pod = |manifest, index: &str| {
        let variables = [("SHARDS", "2"), ("SPECS", "s.conv"), ("OUT", "a b"), ("DEVICE", "cpu")];
        Ran::from(
            sandbox
                .shell("sh", &script(manifest))
                .envs(variables)
                .env("JOB_COMPLETION_INDEX", index),
        )
    };
    let shard = |index: &str| pod(include_str!("../../deploy/kubernetes/shards.yaml"), index);
    run_and_merge(&sandbox, shard, || pod(include_str!("../../deploy/kubernetes/merge.yaml"), ""));
}

#[test]
fn the_slurm_jobs_run_resume_and_merge() {
    let sandbox = sandbox(6);
    let shard = |index: &str| {
        let mut job = sandbox.shell("bash", include_str!("../../deploy/slurm/shard.sbatch"));
        Ran::from(
            job.args(["job", "2", "a b", "s.conv", "--device", "cpu"])
                .env("SLURM_ARRAY_TASK_ID", index),
        )
    };
    let merge = include_str!("../../deploy/slurm/merge.sbatch");
    run_and_merge(&sandbox, shard, || Ran::from(sandbox.shell("bash", merge).args(["job", "a b"])));
}

/// Starts a job that hunts into `out` for a time, until it has had enough to find a planted fault.
fn finds_a_fault(sandbox: &Sandbox, out: &str, job: impl Fn(&str) -> Command) {
    let start = |time: &str| {
        Ran::from(job(time).env("CONVSPEC_PLANT", r#"[{"fault": "off_by_one", "algo": "direct"}]"#))
    };
    let ran = with_enough_time(Duration::from_secs(2), |time| {
        let _ = fs::remove_dir_all(sandbox.path(out));
        let ran = start(&humantime::format_duration(time).to_string());
        sandbox.read(&format!("{out}/faults.conv")).contains("\nfault ").then_some(ran)
    });
    ran.exits(1);
    assert!(sandbox.read(&format!("{out}/results.jsonl")).contains("wrong"));
}

#[test]
fn the_kubernetes_hunt_starts_and_resumes() {
    let sandbox = sandbox(600);
    let pod = |time: &str| {
        let mut pod =
            sandbox.shell("sh", &script(include_str!("../../deploy/kubernetes/hunt.yaml")));
        pod.envs([("RESULTS", "."), ("JOB", "a b"), ("DEVICE", "cpu"), ("TIME", time)]);
        pod.env("SPACE", "s.conv");
        pod
    };
    finds_a_fault(&sandbox, "a b", pod);
    Ran::from(&mut pod("1s")).exits(1).says("hunting for 1s");
}

#[test]
fn the_slurm_jobs_hunt_resume_and_merge() {
    let sandbox = sandbox(600);
    let shard = |index: &str, time: &str| {
        let mut job = sandbox.shell("bash", include_str!("../../deploy/slurm/shard.sbatch"));
        job.args(["job", "2", "a b", "s.conv", "--device", "cpu"]);
        job.env("SLURM_ARRAY_TASK_ID", index).env("HUNT", time);
        job
    };
    finds_a_fault(&sandbox, "a b/shard-0", |time| shard("0", time));
    finds_a_fault(&sandbox, "a b/shard-1", |time| shard("1", time));
    Ran::from(&mut shard("0", "1s")).exits(1).says("hunting for 1s");
    let merge = include_str!("../../deploy/slurm/merge.sbatch");
    Ran::from(sandbox.shell("bash", merge).args(["job", "a b"])).exits(1);
    assert_eq!(sandbox.read("a b/faults.conv").matches("\nfault ").count(), 1);
}

#[test]
fn each_ci_recipe_hunts_and_keeps_the_whole_folder() {
    let command =
        "convspec hunt --out hunt --max-time 8h --known catalogue --known known-faults.conv";
    for (recipe, kept) in [
        (include_str!("../../deploy/ci/github.yml"), "path: hunt\n"),
        (include_str!("../../deploy/ci/gitlab.yml"), "paths:\n      - hunt\n"),
        (include_str!("../../deploy/ci/Jenkinsfile"), "hunt/**'"),
    ] {
        assert!(recipe.contains(command) && recipe.contains(kept), "{recipe}");
    }
    let sandbox = sandbox(600);
    sandbox.write("known-faults.conv", "");
    finds_a_fault(&sandbox, "hunt", |time| {
        sandbox.shell("sh", &format!("{} s.conv --device cpu", command.replace("8h", time)))
    });
}

#[test]
fn each_ci_recipe_signs_off_a_folder_of_models_with_no_other_file() {
    let steps = [
        "touch known-faults.conv",
        "convspec verify models/ --out night --max-time 11h --known known-faults.conv",
    ];
    for recipe in ["github.yml", "gitlab.yml", "Jenkinsfile"] {
        let recipe = fs::read_to_string(format!("deploy/ci/{recipe}")).unwrap();
        assert!(steps.iter().all(|step| recipe.contains(step)), "{recipe}");
    }
    let sandbox = Sandbox::new();
    sandbox.write("models/a.conv", "input = 1x1x4 filter = 1x1x1");
    sandbox.write("models/b.conv", "input = 1x1x5 filter = 1x1x1");
    let job = steps.join("\n") + " --device cpu";
    Ran::from(&mut sandbox.shell("sh", &job)).exits(0).says("2 cases");
}
