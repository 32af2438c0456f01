//! A comparison as the terminal shows it: cases, faults, and the decision last, where the eye lands.

use std::fmt::{self, Formatter};

use anstyle::Style;

use super::{
    Diff,
    change::Change,
    decision::Tone,
    folder::{ERRATA_FILE, JSON_FILE, PAGE_FILE, SUMMARY_FILE},
};
use crate::{
    conv::Keyword,
    report::{
        Conclusion,
        terminal::{BOLD, DIM, GREEN, RED, YELLOW, write_advice, write_examples},
        text::{counted, grouped, one_line},
    },
};

const SHOWN: usize = 20;

impl fmt::Display for Diff<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.sameness()
            .iter()
            .try_for_each(|same| writeln!(f, "{YELLOW}note:{YELLOW:#} {same}\n"))?;
        let shown = if self.options.all { usize::MAX } else { SHOWN };
        for (change, cases) in self.changed() {
            match change {
                _ if change <= Change::DefaultFails => {
                    write_examples(f, RED, change.word(), cases, shown)?
                }
                Change::Fixed => write_examples(f, GREEN, change.word(), cases, shown)?,
                Change::StillFailing | Change::Added | Change::NotReached if !self.options.all => {
                    writeln!(f, "{BOLD}{change}{BOLD:#}: {}\n", counted(cases.count, "case"))?;
                }
                _ => write_examples(f, BOLD, change.word(), cases, shown)?,
            }
        }
        self.write_slowdowns(f, shown)?;
        self.write_faults(f, shown)?;

        let mut row = |style: Style, label: &str, text: &str| {
            writeln!(f, "{style}{label:<13}{style:#} {text}")
        };
        self.sides().iter().try_for_each(|(side, run)| row(BOLD, side, run))?;
        if let Some(out) = self.options.out {
            let out = one_line(&out.to_string_lossy()).into_owned();
            row(
                BOLD,
                "reports",
                &format!("{out}: {PAGE_FILE}, {SUMMARY_FILE}, {JSON_FILE}, {ERRATA_FILE}, JUnit"),
            )?;
        }
        self.disclaimers().iter().try_for_each(|text| row(YELLOW, "note", text))?;
        for point in self.decision() {
            row(point.tone.style(), &point.label.to_lowercase(), &point.text)?;
        }
        let conclusion = self.conclusion();
        let style = match conclusion {
            Conclusion::Passed => self.title().0.style(),
            Conclusion::Failed => RED,
            Conclusion::Incomplete => YELLOW,
        };
        let word = conclusion.word().to_uppercase();
        let hit = if self.hits_a_default() { "a default pick fails; " } else { "" };
        writeln!(f, "{style}{word}{style:#} {hit}{}", self.headline())
    }
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Self::Bad => RED,
            Self::Warn => YELLOW,
            Self::Good => GREEN,
            Self::Plain => BOLD,
        }
    }
}

impl Diff<'_> {
    fn write_faults(&self, f: &mut Formatter<'_>, shown: usize) -> fmt::Result {
        let faults = self.faults.sorted();
        for &(standing, fault) in faults.iter().take(shown) {
            let (style, tag) = (standing.tone().style(), standing.word().to_uppercase());
            let summary = fault.new.sentence().map(|text| format!(": {text}")).unwrap_or_default();
            writeln!(f, "{style}{tag}{style:#} {BOLD}{}{BOLD:#}{summary}", fault.new.culprit)?;
            for (run, seen) in self.sightings(standing, fault) {
                writeln!(f, "  {DIM}{run}:{DIM:#} {seen}")?;
            }
            write_advice(f, "  ", self.advice(standing, fault))?;
            writeln!(f)?;
        }
        match faults.len().saturating_sub(shown) {
            0 => Ok(()),
            more => writeln!(f, "and {}\n", counted(more as u64, "more fault")),
        }
    }

    fn write_slowdowns(&self, f: &mut Formatter<'_>, shown: usize) -> fmt::Result {
        let (slowdowns, Some(speed)) = (&self.slowdowns, self.speed()) else { return Ok(()) };
        writeln!(f, "{BOLD}speed{BOLD:#}: {speed}")?;
        for slowdown in slowdowns.worst.iter().take(shown) {
            write!(
                f,
                "  {}  {}\n    {DIM}{}{DIM:#}",
                slowdown.class, slowdown.name, slowdown.remark
            )?;
            if slowdown.too_slow {
                write!(f, " {RED}past --max-slowdown{RED:#}")?;
            }
            writeln!(f)?;
        }
        if slowdowns.slower > shown as u64 {
            writeln!(f, "  and {} more", grouped(slowdowns.slower - shown as u64))?;
        }
        writeln!(f)
    }
}
