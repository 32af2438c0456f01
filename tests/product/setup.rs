//! The commands that a new user starts with.

use crate::common::Sandbox;

#[test]
fn init_writes_a_spec_that_runs_and_never_overwrites_one() {
    let sandbox = Sandbox::new();
    sandbox.run(&["init"]).exits(0).says("convspec run starter.conv --device auto");
    sandbox
        .run(&["run", "starter.conv", "--device", "cpu", "--filter", "awkward"])
        .exits(0)
        .says("PASSED");
    sandbox.run(&["init", "faults.conv", "--from", "catalogue"]).exits(0);
    sandbox.run(&["list", "faults.conv"]).exits(0).says("wide_padding");
    sandbox.run(&["init", "night.conv", "--from", "nightly"]).exits(2).says("resnet50");
    sandbox.write("mine.conv", "# mine");
    sandbox.run(&["init", "mine.conv"]).exits(2).says("mine.conv exists already");
    assert_eq!(sandbox.read("mine.conv"), "# mine");
    sandbox.run(&["init", "no/such/folder.conv"]).exits(3).says("cannot write");
}

#[test]
fn completions_and_manual_pages_know_the_flags() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish"] {
        sandbox.run(&["completions", shell]).exits(0).says("memory-limit");
    }
    sandbox.run(&["man"]).exits(0).says(".TH convspec");
    sandbox.run(&["man", "--out", "man1"]).exits(0);
    assert!(sandbox.read("man1/convspec-run.1").contains(r"memory\-limit"));
}

#[test]
fn every_command_has_an_example_in_its_help() {
    let sandbox = Sandbox::new();
    let help = sandbox.run(&["--help"]).exits(0).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = listed.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   "));
    let names: Vec<_> = names.filter_map(|line| line.split_whitespace().next()).collect();
    assert!(names.len() > 15);
    for name in names.into_iter().filter(|&name| name != "help") {
        sandbox.run(&[name, "--help"]).exits(0).says(&format!("  convspec {name}"));
    }
    sandbox.run(&["run", "--no-such-flag"]).exits(2).says("--no-such-flag");
}

#[test]
fn every_shipped_spec_goes_by_its_name_unless_a_file_has_that() {
    let sandbox = Sandbox::new();
    let missing = sandbox.run(&["check", "smok"]).exits(2).stderr;
    for path in
        glob::glob(concat!(env!("CARGO_MANIFEST_DIR"), "/specs/**/*.conv")).unwrap().flatten()
    {
        let name = path.file_stem().unwrap().to_str().unwrap();
        assert!(missing.contains(name) || ["known", "presets"].contains(&name), "{name}");
    }
    let sampled = |name| sandbox.run(&["list", name, "--set", "cover = sample(1)"]).exits(0);
    sampled("pairwise").says("pairwise.").says("comes with convspec");
    sampled("resnet50").says("input=");
    sandbox.write("resnet50", "input = 1x1x7  filter = 1x1x1");
    assert_eq!(sampled("resnet50").stdout.lines().count(), 1);
}
