//! What is refused before anything runs, and the built-in space.

use convspec::{
    Program, compile,
    conv::{Case, Role},
};

use crate::{common::Sandbox, sandbox};

#[track_caller]
fn refused(sandbox: &Sandbox, args: &[&str], cause: &str) {
    let args = [&["hunt", "--device", "cpu", "--out", "out"], args].concat();
    sandbox.run(&args).exits(2).says(cause);
    assert!(!sandbox.path("out").exists());
}

#[test]
fn bad_input_is_named_and_makes_no_folder() {
    let sandbox = sandbox();
    refused(&sandbox, &["space.conv"], "give it --max-time");
    refused(&sandbox, &["-e", "input = [1, 1, 1..3] filter = 1x1x9", "--max-time", "1m"], "filter");

    let with_faults = |text: &str, cause| {
        sandbox.write("faults.conv", text);
        refused(&sandbox, &["space.conv", "--max-time", "1m", "--known", "faults.conv"], cause);
    };
    let rest = "summary = \"Wrong.\"  status = wrong  input = 1x1x1  filter = 1x1x1";
    with_faults(&format!("fault cut {{ fwd = direct  cudnn = none  {rest}"), "faults.conv");
    with_faults(&format!("fault one {{ cudnn = none  {rest} }}"), "engine");
    with_faults(&format!("fault two {{ fwd = direct  {rest} }}"), "version");
}

#[test]
fn a_hunt_that_checks_nothing_is_incomplete() {
    let space = "input = [1, 4, 4..9, 8] filter = 4x4x3x3 algo = fft";
    Sandbox::new().run(&["hunt", "-e", space, "--device", "cpu", "--cases", "20"]).exits(4);
}

#[test]
fn the_built_in_space_reaches_the_edges_of_every_number() {
    let mut program = Program::inline(include_str!("../../specs/hunt.conv"));
    program.overrides.push("cover = sample(400)".to_owned());
    let graph = compile(&program).unwrap();
    let reaches =
        |number: fn(&Case) -> u64| graph.cases.iter().any(|node| number(&node.case) > 100);
    assert!(reaches(|case| case.geometry.batch));
    assert!(reaches(|case| case.geometry.groups));
    assert!(reaches(|case| case.geometry.axes()[0].input));
    assert!(reaches(|case| case.geometry.axes()[0].filter));
    assert!(reaches(|case| case.geometry.axes()[0].stride.into()));
    assert!(reaches(|case| case.geometry.axes()[0].dilation.into()));
    assert!(reaches(|case| case.geometry.axes()[0].pad as u64));
}

#[test]
fn the_built_in_space_has_tensors_and_images_on_both_sides_of_each_limit() {
    let mut program = Program::inline(include_str!("../../specs/hunt.conv"));
    program.overrides.push("cover = sample(60)".to_owned());
    let cases = compile(&program).unwrap().cases;
    let sizes: [fn(&Case) -> u64; 3] = [
        |case| case.shape(Role::Input).elements(),
        |case| case.shape(Role::Input).elements() / case.geometry.batch,
        |case| case.shape(Role::Input).elements() * case.input.data_type.size(),
    ];
    for (size, limit) in sizes.into_iter().flat_map(|size| [(size, 1 << 31), (size, 1 << 32)]) {
        for side in [limit / 2..limit, limit..2 * limit] {
            assert!(cases.iter().any(|node| side.contains(&size(&node.case))), "{side:?}");
        }
    }
}

#[test]
fn what_is_too_large_for_the_device_is_left_out_and_said() {
    let space = "filter = 1x1x1  test small { input = [1..9, 1, 4] }  test huge { input = [1..9, 1, 2^30] }";
    let ran = Sandbox::new().run(&["hunt", "-e", space, "--device", "cpu", "--cases", "20"]);
    ran.exits(0).says("Of inline.huge, 0 cases ran").says("20 passed");
}
