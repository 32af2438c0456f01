//! Whom a failure concerns, in words.

use crate::{
    conv::{Case, Keyword},
    framework::{Framework, Platform, outside_contract, unsent},
    outcome::{Check, Heuristic, Reach},
    report::text::listed,
};

/// A reach for a tag, or before a message.
pub(in crate::report) fn in_brief(reach: Reach) -> &'static str {
    match reach {
        Reach::Default => "default pick",
        Reach::Autotune => "autotuning only",
        Reach::Direct => "only if named",
    }
}

/// Who gets this check's engine on this case, and what speaks against the case itself.
pub(crate) fn in_words(case: &Case, check: &Check, on: Platform) -> Option<String> {
    let is_picked = !check.picked_by.is_empty();
    let mut parts =
        Vec::from_iter(check.reach.filter(|_| !is_picked).map(|reach| whose_choice(reach, check)));
    let ways = [(Reach::Default, "picked by default"), (Reach::Autotune, "open to autotuning")];
    for (reach, how) in ways {
        let mut frameworks =
            Framework::ALL.iter().filter(|it| it.reach(case, check, on) == Some(reach)).peekable();
        if frameworks.peek().is_some() {
            parts.push(format!("{how} in {}", listed(frameworks, usize::MAX)));
        }
    }
    let unsent = unsent(case, &check.algo, on);
    if !unsent.is_empty() && !is_picked {
        parts.push(format!("no framework sends {}", unsent.join(" with ")));
    }
    parts.extend(outside_contract(case).map(|why| format!("outside the contract: {why}")));
    (!parts.is_empty()).then(|| parts.join("; "))
}

fn whose_choice(reach: Reach, check: &Check) -> String {
    let name = |heuristic: &Heuristic| match heuristic {
        Heuristic::ModeA => "mode A",
        Heuristic::ModeB => "mode B",
        Heuristic::Legacy => "the legacy heuristic",
    };
    match (reach, check.rank) {
        (Reach::Default, _) if check.first_choice_of.is_empty() => "a first choice".to_owned(),
        (Reach::Default, _) => {
            let heuristics = Vec::from_iter(check.first_choice_of.iter().map(name));
            format!("the first choice of {}", heuristics.join(" and "))
        }
        (Reach::Autotune, Some(rank)) => {
            format!("number {} in a heuristic's list", u64::from(rank) + 1)
        }
        (Reach::Autotune, None) => "further down a heuristic's list".to_owned(),
        (Reach::Direct, _) => "no heuristic proposes it".to_owned(),
    }
}
