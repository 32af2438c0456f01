//! The libraries and GPUs on which a fault holds.

use itertools::Itertools;

use crate::{
    conv::{Algo, Comparison, Condition, Facts, Version},
    outcome::DeviceInfo,
};

/// What a device has of the things that a fault can name. The default is the CPU device.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stack {
    pub cudnn: Option<Version>,
    pub sm: Option<u32>,
    pub cublaslt: Option<Version>,
}

impl From<&DeviceInfo> for Stack {
    fn from(device: &DeviceInfo) -> Self {
        Self { cudnn: device.cudnn(), sm: device.sm, cublaslt: device.cublaslt() }
    }
}

impl Stack {
    /// What names just this, for each of [`Seen::KEYS`].
    fn names(self) -> [Option<Condition>; 3] {
        let parts = |it: Version| vec![it.major, it.minor];
        [
            Some(
                self.cudnn.map_or(Condition::NoCudnn, |it| {
                    Condition::Cudnn(Comparison::Equal, parts(it))
                }),
            ),
            self.sm.map(|sm| Condition::Sm(Comparison::Equal, sm)),
            self.cublaslt.map(|it| Condition::Cublaslt(Comparison::Equal, parts(it))),
        ]
    }

    fn is_among(self, any: &[Condition]) -> bool {
        let Self { cudnn, sm, cublaslt } = self;
        let facts = Facts { cudnn, cublaslt, sm, algo: &Algo::default(), compiles: false };
        any.is_empty() || any.iter().any(|it| it.holds(&facts))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Seen {
    /// The alternatives of each key. None stands for any.
    pub(super) on: [Vec<Condition>; 3],
    /// The [places](Self::place) where a recheck did not find it.
    pub gone: Vec<String>,
    /// Those where another fault stands for it.
    pub moved: Vec<String>,
}

impl Seen {
    pub(super) const KEYS: [&str; 3] = ["cudnn", "sm", "cublaslt"];

    /// On this GPU, with this version of the library that is to blame.
    pub fn only(stack: Stack, blames_cublaslt: bool) -> Self {
        let mut on = stack.names().map(Vec::from_iter);
        on[if blames_cublaslt && stack.cublaslt.is_some() { 0 } else { 2 }].clear();
        Self { on, ..Self::default() }
    }

    /// The same library, on this stack alone.
    pub fn moved_to(&self, stack: Stack) -> Self {
        Self::only(stack, self.blames_cublaslt())
    }

    pub fn blames_cublaslt(&self) -> bool {
        !self.on[2].is_empty()
    }

    pub fn holds(&self, stack: Stack) -> bool {
        self.on.iter().all(|any| stack.is_among(any)) && !self.is_elsewhere(stack)
    }

    /// Whether a recheck on this stack has shown that it does not hold as it is written.
    pub fn is_elsewhere(&self, stack: Stack) -> bool {
        self.gone.iter().chain(&self.moved).any(|place| *place == self.place(stack))
    }

    /// Adds the stack, unless that would also add one that nobody has tried.
    pub fn extend(&mut self, stack: Stack) -> bool {
        let place = self.place(stack);
        self.gone.retain(|it| *it != place);
        let Some(lacking) = self.on.iter().position(|any| !stack.is_among(any)) else {
            return true;
        };
        let mut names = stack.names();
        let is_just_this =
            |key: usize| self.on[key].is_empty() || self.on[key] == names[key].as_slice();
        let is_exact = (0..3).all(|key| key == lacking || is_just_this(key));
        names[lacking].take().filter(|_| is_exact).map(|name| self.on[lacking].push(name)).is_some()
    }

    pub(super) fn join(&mut self, other: &Self) {
        for (own, more) in self.on.iter_mut().zip(&other.on).filter(|(own, _)| !own.is_empty()) {
            *own = own.iter().chain(more).unique().cloned().collect();
        }
    }

    /// Whether it has all of the other's history.
    pub(super) fn includes(&self, other: &Self) -> bool {
        self.on.iter().zip(&other.on).all(|(own, its)| {
            own.is_empty() == its.is_empty() && its.iter().all(|it| own.contains(it))
        }) && other.gone.iter().all(|it| self.gone.contains(it))
            && other.moved.iter().all(|it| self.moved.contains(it))
    }

    /// Such as `cuDNN 9.24, sm 90`.
    pub fn place(&self, stack: Stack) -> String {
        let (library, version) = if self.blames_cublaslt() {
            ("cuBLASLt", stack.cublaslt)
        } else {
            ("cuDNN", stack.cudnn)
        };
        let library = version
            .map_or(format!("no {library}"), |it| format!("{library} {}.{}", it.major, it.minor));
        [library].into_iter().chain(stack.sm.map(|sm| format!("sm {sm}"))).join(", ")
    }

    /// Such as `seen up to 9.19 on sm 90`.
    pub fn in_words(&self) -> String {
        let (library, versions) =
            if self.blames_cublaslt() { ("cuBLASLt ", &self.on[2]) } else { ("", &self.on[0]) };
        let latest = versions.iter().filter_map(last_version).max();
        let latest = latest.map_or("on the CPU device".to_owned(), |it| {
            format!("up to {library}{}", it.iter().join("."))
        });
        let gpus = self.on[1].iter().map(value).join(" and ");
        format!("seen {latest}{}{gpus}", if gpus.is_empty() { "" } else { " on sm " })
    }
}

fn last_version(alternative: &Condition) -> Option<&Vec<u32>> {
    match alternative {
        Condition::Cudnn(_, version) | Condition::Cublaslt(_, version) => Some(version),
        Condition::And(ends) => last_version(ends.last()?),
        _ => None,
    }
}

/// One alternative, as spec text.
pub(super) fn value(alternative: &Condition) -> String {
    match alternative {
        Condition::Cudnn(_, version) | Condition::Cublaslt(_, version) => version.iter().join("."),
        Condition::Sm(_, sm) => sm.to_string(),
        Condition::And(ends) => ends.iter().map(value).join(".."),
        _ => "none".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stack(cudnn: &str, sm: u32) -> Stack {
        Stack { cudnn: cudnn.parse().ok(), sm: Some(sm), cublaslt: "13.1".parse().ok() }
    }

    #[test]
    fn a_stack_is_added_only_where_that_claims_no_other() {
        let mut seen = Seen::only(stack("9.14", 90), false);
        assert!(seen.extend(stack("9.19", 90)) && seen.holds(stack("9.19.3", 90)));
        assert!(!seen.extend(stack("9.19", 80)) && !seen.holds(stack("9.14", 80)));
        assert_eq!(seen.in_words(), "seen up to 9.19 on sm 90");
        seen.gone.push(seen.place(stack("9.19", 90)));
        assert!(!seen.holds(stack("9.19", 90)) && seen.holds(stack("9.14", 90)));
    }

    #[test]
    fn a_fault_of_cublaslt_holds_under_any_cudnn() {
        let seen = Seen::only(stack("9.14", 90), true);
        assert!(seen.holds(stack("9.29", 90)));
        assert!(!seen.holds(Stack { cublaslt: "13.2".parse().ok(), ..stack("9.14", 90) }));
    }
}
