//! `convspec dump`.

use std::fs;

use crate::common::Sandbox;

fn array(sandbox: &Sandbox, name: &str) -> (Vec<u64>, Vec<f64>) {
    let bytes = fs::read(sandbox.path(name)).unwrap();
    let file = npyz::NpyFile::new(&bytes[..]).unwrap();
    (file.shape().to_vec(), file.into_vec().unwrap())
}

#[test]
fn the_result_is_the_blend_of_the_dumped_tensors() {
    let sandbox = Sandbox::new();
    let case = "dir=dgrad layout=nhwc input=1x2x3 filter=1x2x2 mode=conv alpha=2 beta=-3";
    sandbox.run(&["dump", "-e", case, "--device", "cpu", "--out", "d"]).exits(0);
    let [(shape, x), (_, w), (_, y), (_, prior)] =
        ["x", "w", "y", "prior"].map(|name| array(&sandbox, &format!("d/{name}.npy")));
    assert_eq!(shape, [1, 2, 3]);
    for channel in 0..2 {
        let (first, second) = (w[2 * channel + 1], w[2 * channel]);
        let sums = [y[0] * first, y[0] * second + y[1] * first, y[1] * second];
        for (at, sum) in (3 * channel..).zip(sums) {
            assert!((x[at] - (2.0 * sum - 3.0 * prior[at])).abs() < 1e-14);
        }
    }

    sandbox
        .run(&["dump", "-e", "input=1x2x3 filter=1x2x2", "--device", "cpu", "--out", "d"])
        .exits(0);
    assert!(!sandbox.path("d/prior.npy").exists());
}

#[test]
fn a_fused_result_has_its_steps_applied_wherever_z_is() {
    let sandbox = Sandbox::new();
    let dump = |case: &str| {
        let case = format!("input=1x2x3 filter=2x2x1 {case}");
        sandbox.run(&["dump", "-e", &case, "--device", "cpu", "--out", "d"]).exits(0);
    };
    for buffer in ["own", "output", "input"] {
        let steps = "scale=true bias=true residual=-3 activation=tanh";
        dump(&format!("alpha=2 {steps} residual.buffer={buffer}"));
        let [x, w, y, scale, z, bias] = ["x", "w", "y", "scale", "z", "bias"]
            .map(|name| array(&sandbox, &format!("d/{name}.npy")).1);
        assert_eq!(z == x, buffer == "input");
        for (at, (k, position)) in (0..6).map(|at| (at, (at / 3, at % 3))) {
            let sum = w[2 * k] * x[position] + w[2 * k + 1] * x[3 + position];
            assert!((y[at] - (2.0 * sum * scale[k] - 3.0 * z[at] + bias[k]).tanh()).abs() < 1e-14);
        }
    }
    dump("");
    assert!(!sandbox.path("d/bias.npy").exists());
}

#[test]
fn data_is_the_same_in_every_layout_and_lies_in_its_interval() {
    let sandbox = Sandbox::new();
    let cases = "layout=nchw|nhwc input=2x3x4x5 filter=2x3x2x2 values=2..3";
    sandbox.run(&["dump", "-e", cases, "--device", "cpu", "--out", "d"]).exits(0);
    let (_, x) = array(&sandbox, "d/0/x.npy");
    assert!(x.len() == 120 && x.iter().all(|value| (2.0..=3.0).contains(value)));
    assert_eq!(array(&sandbox, "d/1/x.npy").1, x);
    assert_eq!(array(&sandbox, "d/0/y.npy"), array(&sandbox, "d/1/y.npy"));
}

#[test]
fn without_a_folder_it_prints_and_past_the_cap_it_says_so() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run(&["dump", "-e", "input=1x2x3 filter=1x2x2", "--device", "cpu"]).exits(0);
    assert_eq!(ran.says("y 1x1x2\n  [0, 0] ").stdout.lines().count(), 9);
    let large = ["dump", "-e", "input=64x64x999x999 filter=1x64x1x1", "--device", "cpu"];
    sandbox.run(&large).exits(3).says("--memory-limit");
}

#[test]
fn the_extreme_pass_is_dumped_with_what_each_special_value_reaches() {
    let sandbox = Sandbox::new();
    let case = "type=f16 input=1x1x40 filter=1x1x1";
    sandbox.run(&["dump", "-e", case, "--pass=extreme", "--device=cpu", "--out=d"]).exits(0);
    let [x, y] = ["x", "y"].map(|name| array(&sandbox, &format!("d/{name}.npy")).1);
    assert_eq!(x.iter().filter(|&&value| value != 0.0).count(), 6);
    assert_eq!(format!("{y:?}"), format!("{:?}", Vec::from_iter(x.iter().map(|x| 16.0 * x))));
}
