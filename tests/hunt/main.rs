//! `convspec hunt` on the CPU device, with planted faults.

#[path = "../common/mod.rs"]
mod common;
mod finding;
mod folder;
mod learning;
mod rechecks;
mod refusals;

use common::{Ran, Sandbox};
use serde_json::{Value, json};

const SPACE: &str = "
    let r = 1 | 2 | 3
    dir = fwd | dgrad | wgrad
    type = f32 | f16
    layout = nchw | nhwc
    input = [1..6, 1..6, 3..5]
    filter = [1..3, _, r]
    pad = 0 | 0 | 1 | 2 | 4 | 6
    stride = 1 | 1 | 2 | 3
";

/// A plant, its algorithm and its condition. The first two look alike in one algorithm.
type Planted = (&'static str, &'static str, &'static str);
const WIDE_PADDING: Planted = ("off_by_one", "direct", "dir == dgrad and max(pad) >= 4");
const LARGE_BATCH: Planted =
    ("off_by_one", "direct", "dir == dgrad and batch >= 5 and type == f16");
const STRAY_WRITE: Planted = ("write_after_result", "im2col", "dir == fwd and max(stride) >= 3");
const CRASH: Planted = ("abort", "im2col", "dir == wgrad and filter[1] >= 6");

/// A sandbox that holds `space.conv`.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("space.conv", SPACE);
    sandbox
}

fn plants(planted: &[Planted]) -> String {
    let plant = |(fault, algo, when): &Planted| json!({"fault": fault, "algo": algo, "when": when});
    Value::from_iter(planted.iter().map(plant)).to_string()
}

fn read_json(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_str(&sandbox.read(name)).unwrap()
}

fn cases(sandbox: &Sandbox, out: &str) -> u64 {
    let totals = read_json(sandbox, &format!("{out}/hunt.json"));
    totals["cases"].as_object().unwrap().values().map(|count| count.as_u64().unwrap()).sum()
}

fn faults(sandbox: &Sandbox, out: &str) -> Vec<Value> {
    read_json(sandbox, &format!("{out}/faults.json"))["faults"].as_array().unwrap().clone()
}

/// Hunts in `space.conv`, for so many cases.
fn hunt(sandbox: &Sandbox, planted: &[Planted], out: &str, more: &[&str], cases: u64) -> Ran {
    let args =
        ["hunt", "space.conv", "--device", "cpu", "--cases", &cases.to_string(), "--out", out];
    sandbox.run_planted(&plants(planted), &[&args, more].concat())
}
