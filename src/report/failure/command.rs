//! The shell command that shows a failure again.

use std::fmt::Write;

use crate::{
    conv::{Algo, Selector},
    journal::Repetition,
    known::Finding,
    oracle::{Passes, Status},
    outcome::{DEFAULT_MEMORY_LIMIT, DeviceKind, PLANT_VARIABLE},
    plumbing::is_unsafe,
    report::judged::{DeviceResult, JudgedCase},
};

pub(super) fn reproducing(case: &JudgedCase, result: &DeviceResult, finding: &Finding) -> String {
    let (run, device) = (case.run, &result.device.record);
    let mut words = Vec::new();
    for (name, value) in run.switches() {
        words.push(format!("{name}={}", quoted(value)));
    }
    words.extend(run.planted().map(|plants| format!("{}={}", PLANT_VARIABLE, quoted(plants))));
    words.push(format!("convspec run -e {}", quoted(&spec(case, finding))));
    match device.info.kind {
        DeviceKind::Cpu => words.push("--device cpu".to_owned()),
        DeviceKind::Gpu(ordinal) => {
            let mixed = run.devices.iter().any(|other| other.info.model != device.info.model);
            if mixed || run.on != Repetition::Any {
                words.push(format!("--device gpu:{ordinal}"));
            }
        }
    }
    if !matches!(run.passes, Passes::All | Passes::Both) {
        words.push(format!("--passes {}", run.passes));
    }
    if device.memory_limit > DEFAULT_MEMORY_LIMIT && may_outgrow_default(case, result, finding) {
        words.push(format!("--memory-limit {}", device.memory_limit.exact()));
    }
    if let Some(libraries) = &device.info.libraries
        && run.cudnn_named == Some(true)
    {
        words.push(format!("--cudnn {}", quoted(&libraries.cudnn.path)));
    }
    if let (Status::Timeout, Some(timeout)) = (finding.status, run.timeout) {
        words.push(format!(
            "--timeout {}",
            quoted(&humantime::format_duration(timeout).to_string())
        ));
    }
    words.join(" ")
}

/// Unknown needs count as large, and known ones are doubled for the guards and the copies.
fn may_outgrow_default(case: &JudgedCase, result: &DeviceResult, finding: &Finding) -> bool {
    let needed = result.check(finding).and_then(|check| check.workspace).and_then(|workspace| {
        case.selected.case.estimated_memory().0.checked_add(workspace.0)?.checked_mul(2)
    });
    needed.is_none_or(|needed| needed > DEFAULT_MEMORY_LIMIT.0)
}

/// The case and its run settings, with `algo` narrowed to the check that failed.
pub(super) fn spec(case: &JudgedCase, finding: &Finding) -> String {
    let mut settings = case.selected.settings.clone();
    settings.recorded.take_if(|_| !matches!(finding.algo, Algo::Step(_)));
    let keeps_its_own = matches!(finding.algo, Algo::Step(_)) && settings.algo != [Selector::All];
    let mut narrowed = String::new();
    if !keeps_its_own && finding.algo.selector() != Selector::All {
        settings.algo = vec![Selector::All];
        narrowed = format!(" algo={}", finding.algo.selector());
    }
    let spec = format!("{}{settings}{narrowed}", case.name);
    match finding.status {
        Status::Pass => spec + " expect=unsupported",
        Status::Unsupported => spec + " expect=pass",
        _ => spec,
    }
}

/// One word of a shell command. It never holds a control character.
pub(crate) fn quoted(word: &str) -> String {
    if !word.contains(is_unsafe) {
        let plain = |c: char| c.is_ascii_alphanumeric() || "_-./:,+@".contains(c);
        let bare = !word.is_empty() && word.chars().all(plain);
        return if bare { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) };
    }
    let mut escaped = "$'".to_owned();
    for byte in word.bytes() {
        match byte {
            b' '..=b'~' if !b"'\\".contains(&byte) => escaped.push(byte.into()),
            _ => drop(write!(escaped, "\\x{byte:02x}")),
        }
    }
    escaped + "'"
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::quoted;

    #[test]
    fn a_shell_reads_a_quoted_word_back() {
        for word in ["", "a b", "it's", "$(id) `id` \\ !", "a\nb\x1b[31m'é", "engine(1,k2=3)|fft"]
        {
            let quoted = quoted(word);
            assert!(!quoted.contains(char::is_control));
            let script = format!("printf %s {quoted}");
            let printed = Command::new("bash").args(["-c", &script]).output().unwrap();
            assert_eq!(printed.stdout, word.as_bytes());
        }
    }
}
