//! What a released run's failures mean for a run of today.

use crate::support::{PLANTS, convspec, failures, planted, records, released};

const RUN: &str = "run layers.conv --device cpu";

#[test]
fn a_failures_file_excuses_its_failures_and_no_other() {
    let sandbox = released("4365d99");
    assert_eq!(failures(&sandbox, "failed").len(), 4);
    let run = format!("{RUN} --baseline failed/failures.txt");
    planted(&sandbox, PLANTS, &format!("{run} --out same")).exits(0).says("4 known to fail");
    assert_eq!(failures(&sandbox, "same"), failures(&sandbox, "failed"));

    let other = r#"[{"fault": "off_by_one", "algo": "direct", "seed": 1}]"#;
    planted(&sandbox, other, &format!("{run} --out other")).exits(1).says("3 failed");
}

#[test]
fn failed_in_selects_the_cases_that_failed() {
    let sandbox = released("4365d99");
    convspec(&sandbox, &format!("{RUN} --failed-in failed --out again")).exits(0);
    let entries: Vec<_> = records(&sandbox, "again").iter().map(|record| record.entry).collect();
    assert_eq!(entries, [0, 1, 2, 7]);
}

#[test]
fn a_diff_matches_its_cases_with_todays() {
    let sandbox = released("4365d99");
    convspec(&sandbox, &format!("{RUN} --out mended")).exits(0);
    convspec(&sandbox, "diff failed mended").exits(0).says("8 cases ran in both");
    convspec(&sandbox, "diff mended failed").exits(1);
}
