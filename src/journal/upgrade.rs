//! What is added to the records of earlier releases as they are read.

use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use crate::{
    oracle::Status,
    outcome::{Cause, Check, Heuristic, Reach},
};

/// How the reasons began in journals that have no `cause`.
const OPENINGS: [(Status, &str, Cause); 10] = [
    (Status::Unsupported, "skipped", Cause::Skipped),
    (Status::Unsupported, "its workspace of", Cause::OverWorkspace),
    (Status::Unsupported, "it could not be judged", Cause::NotJudged),
    (Status::Unsupported, "it was timed", Cause::OnlyTimed),
    (Status::Unsupported, "", Cause::Declined),
    (Status::OutOfBounds, "it wrote", Cause::StrayWrite),
    (Status::OutOfBounds, "it changed", Cause::StrayWrite),
    (Status::OutOfBounds, "its result depends on memory", Cause::StrayRead),
    (Status::OutOfBounds, "its result depends on what the work", Cause::UninitialisedWorkspace),
    (Status::Wrong, "it left part", Cause::Unwritten),
];

pub(super) fn checks<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<Check>, D::Error> {
    let mut checks = Vec::<Check>::deserialize(source)?;
    for check in &mut checks {
        let reason = check.reason.as_deref().unwrap_or_default();
        check.in_planning |=
            ["while planning", "it failed inside"].iter().any(|it| reason.starts_with(it));
        let opens = |(status, opening, _): &(_, &str, _)| {
            *status == check.status && reason.starts_with(opening)
        };
        check.cause = check.cause.or_else(|| Some(OPENINGS.into_iter().find(opens)?.2));
    }
    Ok(checks)
}

/// Whether some JSON may have checks whose `chosen_by` says that a heuristic chose them.
pub(super) fn marks_first_choices(json: &str) -> bool {
    json.contains("\"heuristic\"")
}

/// Moves that mark into `first_choice_of`. Where it is all that a check has, the reach of the others
/// stays unknown.
pub(super) fn first_choices(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(first_choices),
        Value::Object(fields) => {
            let chosen = fields.get_mut("chosen_by").and_then(Value::as_array_mut);
            let marks = chosen.map_or(0, |by| by.extract_if(.., |by| *by == "heuristic").count());
            if marks > 0 && !fields.contains_key("reach") {
                let algo = fields.get("algo").and_then(Value::as_str).unwrap_or_default();
                let list =
                    if algo.starts_with("engine") { Heuristic::ModeA } else { Heuristic::Legacy };
                let known = [
                    ("reach", json!(Reach::Default)),
                    ("rank", json!(0)),
                    ("first_choice_of", json!([list])),
                ];
                fields.extend(known.map(|(key, value)| (key.to_owned(), value)));
            }
            fields.values_mut().for_each(first_choices);
        }
        _ => {}
    }
}
