//! A failure that takes NaN, infinities or overflow is told from one on ordinary data.

use crate::common::{Ran, Sandbox};

const SPEC: &str = "type = f16  input = [2..3, 2, 9]  filter = 2x2x3  algo = pytorch";
const SATURATES: &str = r#"[{"fault": "saturates"}]"#;
const BOTH: &str = r#"[{"fault": "off_by_one", "when": "batch == 3"}, {"fault": "saturates"}]"#;

fn run(sandbox: &Sandbox, plants: &str, more: &[&str]) -> Ran {
    sandbox.run_planted(plants, &[&["run", "-e", SPEC, "--device=cpu"], more].concat())
}

#[test]
fn the_first_line_tells_them_apart() {
    let sandbox = Sandbox::new();
    let first = |plants, more| {
        run(&sandbox, plants, more).exits(1).stdout.lines().next().unwrap().to_owned()
    };
    assert_eq!(first(SATURATES, &[]), "2 failures, only on NaN, infinity or overflow");
    assert_eq!(
        first(BOTH, &[]),
        "1 failure, 1 on a default pick, and 1 more only on NaN, infinity or overflow"
    );
    let verdict = first(BOTH, &["--set=recorded = 9.19.0"]);
    assert!(
        verdict.starts_with("Wrong at batch 3")
            && verdict.contains("Wrong only on NaN, infinity or overflow, at batch 2"),
        "{verdict}"
    );
}

#[test]
fn passes_are_a_list_and_both_is_the_first_two() {
    let sandbox = Sandbox::new();
    for (passes, code) in
        [("both", 0), ("exact,real", 0), ("extreme", 1), ("extreme, exact", 1), ("exact,odd", 2)]
    {
        run(&sandbox, SATURATES, &["--passes", passes]).exits(code);
    }
}

#[test]
fn what_excuses_one_kind_does_not_excuse_the_other() {
    let (sandbox, ordinary) = (Sandbox::new(), r#"[{"fault": "off_by_one"}]"#);
    run(&sandbox, SATURATES, &["--out=extreme"]).exits(1);
    run(&sandbox, SATURATES, &["--baseline=extreme"]).exits(0);
    run(&sandbox, ordinary, &["--baseline=extreme"]).exits(1);
    let fault = "fault f { summary = \"Wrong.\"  fwd = im2col  status = wrong  cudnn = none  reach = default  input = 1x1x1  filter = 1x1x1";
    for (cause, codes) in [("", [1, 0]), ("cause = made_finite", [0, 1])] {
        sandbox.write("known.conv", format!("{fault}  {cause} }}"));
        for (plants, code) in [SATURATES, ordinary].into_iter().zip(codes) {
            run(&sandbox, plants, &["--known=known.conv"]).exits(code);
        }
    }
}
