//! What JUnit says where cases were only counted: a test for each fault, and the passes rolled up.

use super::{Mark, Test, cases::mark_of};
use crate::{
    journal::Fate,
    report::{Summary, failure::gist, groups::FailureGroup, text::counted},
};

/// Each test after its class.
pub(in crate::report) fn counted_tests<'a>(summary: &'a Summary) -> Vec<(&'a str, Test)> {
    let groups = summary.groups.all().into_iter().filter(|group| group.is_sample);
    let faults = groups.map(|group| ("hunt.faults", fault(group)));
    let passes = summary.unlisted.iter().map(|&(ref class, cases)| {
        let (name, body) = ("passing cases".to_owned(), counted(cases, "case"));
        let message = body.clone();
        (&**class, Test { name, seconds: 0.0, mark: Mark::Pass, kind: "", message, body })
    });
    let left_out = summary.left_out.iter().map(|(name, sentence)| {
        let (name, message, body) = (name.clone(), sentence.clone(), sentence.clone());
        (
            "hunt.left_out",
            Test { name, seconds: 0.0, mark: Mark::Skipped, kind: "not_run", message, body },
        )
    });
    let rechecks = summary.rechecks().into_iter().map(|(name, recheck)| {
        let message = format!("{}: {}", recheck.fate, gist(&recheck.detail));
        let (mark, kind) = if recheck.fate == Fate::NotRechecked {
            (Mark::Skipped, "not_run")
        } else {
            (Mark::Pass, "")
        };
        (
            "hunt.rechecked",
            Test { name: gist(name), seconds: 0.0, mark, kind, body: message.clone(), message },
        )
    });
    faults.chain(left_out).chain(rechecks).chain(passes).collect()
}

fn fault(group: &FailureGroup) -> Test {
    let example = group.example();
    let (mark, kind) = mark_of(group.place().status, group.is_known());
    let sentence = group.sentence().unwrap_or_else(|| example.headline.clone());
    let message = format!("{}: {sentence}", group.tags().join(", "));
    let files = group.files.iter().map(|(_, path)| ("see", path.clone()));
    let facts = group.facts().into_iter().chain(files);
    let facts: String = facts.map(|(label, value)| format!("{label}: {value}\n")).collect();
    let body = format!("{message}\n{facts}\n{example}");
    Test { name: group.name(), seconds: 0.0, mark, kind, message, body }
}
