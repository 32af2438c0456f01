//! The comment at the top of a reproducer: the case, and what was seen where.

use super::subject::Sighting;
use crate::conv::{Algo, Case};

/// Lines that are safe in a line comment. They name no file, test or machine of the user's.
pub(super) fn of(case: &Case, algo: Option<&Algo>, seen: Option<&Sighting>) -> Vec<String> {
    let algo = algo.map(|algo| format!(" algo={algo}")).unwrap_or_default();
    let mut lines = vec![format!("    {case}{algo}")];
    if let Some(seen) = seen {
        lines.push(String::new());
        lines.extend(sighting(seen));
    }
    lines.iter().map(|line| harmless(line)).collect()
}

fn sighting(Sighting { check, device, environment }: &Sighting) -> Vec<String> {
    let reason = check.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    let mut lines = vec![format!("Seen as `{}`{reason}", check.status)];
    if let Some(mismatch) = &check.mismatch {
        let (lowest, highest) = (&*mismatch.lowest, &*mismatch.highest);
        let (wrong, total) = (mismatch.wrong, mismatch.shape.elements());
        lines.push(format!("    {wrong} of {total} elements, from {lowest:?} to {highest:?}"));
    }
    if let Some(device) = device {
        let sm = device.sm.map(|sm| format!(" (sm_{sm})")).unwrap_or_default();
        lines.push(format!("    on {}{sm}", device.model));
        if let Some(libraries) = &device.libraries {
            let (cudnn, driver) = (libraries.cudnn.version, &libraries.driver);
            lines.push(format!("    with cuDNN {cudnn} and driver {driver}"));
        }
    }
    lines.extend(environment.iter().map(|(name, value)| format!("    with {name}={value}")));
    lines
}

/// A line break would end the comment, and a backslash or its trigraph would swallow the next line.
fn harmless(line: &str) -> String {
    let plain = |c: char| match c {
        '\\' => '/',
        ' '..='~' => c,
        _ if c.is_whitespace() => ' ',
        _ => '_',
    };
    line.chars().map(plain).collect::<String>().replace("??/", "?? /").trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::harmless;

    #[test]
    fn text_cannot_leave_its_comment() {
        assert_eq!(harmless("a\r\nint b;\u{1b}\u{202e} \\"), "a  int b;__ /");
        assert_eq!(harmless("what??/"), "what?? /");
    }
}
