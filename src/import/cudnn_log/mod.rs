//! cuDNN's API log, read as a stream.

mod backend;
mod fields;
mod habits;
mod legacy;
mod recorded;
mod records;

use std::{
    collections::BTreeSet,
    io::{self, BufRead},
    mem,
};

use fields::Node;
pub(super) use habits::{Habits, TensorCores};
use itertools::Itertools;
pub use recorded::Recorded;
use records::{Ending, Record};

use super::{
    findings::{Loss, Refusal},
    graph, pasted,
    sheet::Sheet,
    tally::Tally,
};
use crate::{
    compiler::printable,
    conv::{Direction, Version},
};

/// The starts of the legacy functions' names that compute something else, with what that is.
const OTHER_WORK: [(&str, &str); 14] = [
    ("BatchNormalization", "normalisation"),
    ("Normalization", "normalisation"),
    ("DivisiveNormalization", "normalisation"),
    ("LRN", "normalisation"),
    ("MultiHeadAttn", "attention"),
    ("RNN", "a recurrent layer"),
    ("Pooling", "pooling"),
    ("Softmax", "softmax"),
    ("Activation", "an activation by itself"),
    ("Dropout", "dropout"),
    ("SpatialTf", "a spatial transformer"),
    ("ConvolutionBackwardBias", "a bias gradient"),
    ("CausalConv", "a call of the causal API"),
    ("FusedOpsExecute", "a call of `cudnnFusedOpsExecute`"),
];

/// The functions whose records matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Function {
    Execute,
    Finalize,
    /// It sets or reads an attribute.
    Attribute,
    Legacy(Direction),
    /// It asks about a legacy convolution, or times its algorithms.
    Query(Direction),
    Other(&'static str),
}

impl Function {
    fn named(name: &str) -> Option<Self> {
        let name = name.strip_prefix("cudnn")?;
        if let Some(name) = name.strip_prefix("Backend") {
            return match name {
                "Execute" | "PopulateCudaGraph" => Some(Self::Execute),
                "Finalize" => Some(Self::Finalize),
                "SetAttribute" | "GetAttribute" => Some(Self::Attribute),
                _ => None,
            };
        }
        let directions = [
            ("ConvolutionForward", Direction::Fwd),
            ("ConvolutionBiasActivationForward", Direction::Fwd),
            ("ConvolutionBackwardData", Direction::Dgrad),
            ("ConvolutionBackwardFilter", Direction::Wgrad),
        ];
        if let Some((call, direction)) = directions.into_iter().find(|(it, _)| name.contains(it)) {
            return Some(if name == call { Self::Legacy } else { Self::Query }(direction));
        }
        let computes = ["Forward", "Backward", "Execute"].iter().any(|word| name.contains(word));
        let other = OTHER_WORK.iter().find(|(start, _)| computes && name.starts_with(start));
        other.map(|(_, work)| Self::Other(work))
    }
}

pub(super) fn marks(line: &str) -> bool {
    records::header(line).is_some()
}

/// What has been read of one or more logs.
#[derive(Debug, Default)]
pub struct CudnnLog {
    tally: Tally,
    habits: Habits,
    versions: BTreeSet<Version>,
    gpus: BTreeSet<String>,
    /// The last convolution that was described with no execution after it, and its line.
    pending: Option<(Function, usize, Vec<u8>)>,
    is_cut: bool,
    has_hole: bool,
}

impl CudnnLog {
    /// Reads a log as cuDNN writes it. After an error it holds what came before.
    pub fn follow(&mut self, input: impl BufRead) -> io::Result<()> {
        records::split(input, true, Function::named, |record| self.take(&record))
    }

    /// Adds another process's log.
    pub fn merge(&mut self, other: Self) {
        self.tally.merge(other.tally);
        self.habits.merge(&other.habits);
        self.versions.extend(other.versions);
        self.gpus.extend(other.gpus);
    }

    /// Such as `cuDNN 9.19.0 on NVIDIA H200`, if there was any record.
    pub fn library(&self) -> Option<String> {
        let versions = self.versions.iter().join(" and ");
        let gpus = self.gpus.iter().map(|name| printable(name)).join(" and ");
        let on = if self.gpus.is_empty() { "" } else { " on " };
        (!versions.is_empty()).then(|| format!("cuDNN {versions}{on}{gpus}"))
    }

    /// Reads a log that people may have cut or pasted, and returns [`Self::library`].
    pub(super) fn import(input: impl BufRead, sheet: &mut Sheet) -> io::Result<Option<String>> {
        let mut log = Self::default();
        records::split(input, false, Function::named, |record| log.take(&record))?;
        // In a log that was cut at random, what was described last is of no special interest.
        let pending = log.pending.take().filter(|_| log.tally.is_empty() || !log.is_cut);
        if let Some((function, line, body)) = pending {
            let counted =
                with_fields(&body, |record| log.count(function, line, record, Default::default()));
            let note = "the log shows no execution of this, the last convolution that it describes";
            match counted {
                Ok(()) => log.tally.remark(line, Loss::Noted, note.into()),
                Err(refusal) => log.tally.refuse(line, refusal),
            }
        }
        let library = log.library();
        log.tally.write_to(sheet, None);
        Ok(library)
    }

    fn take(&mut self, record: &Record<'_, Function>) {
        let &Record { line, body, ending, .. } = record;
        self.versions.insert(record.version);
        if ending == Ending::Cut {
            self.is_cut = true;
            self.tally.remark(line, Loss::Unread, "the log is cut off in this record".into());
        } else if ending == Ending::Mixed && !mem::replace(&mut self.has_hole, true) {
            self.tally.remark(
                line,
                Loss::Unread,
                "a record of the log breaks off, so calls may be missing".into(),
            );
        }
        let has = |text: &str| memchr::memmem::find(body, text.as_bytes()).is_some();
        match record.kind {
            Some(Function::Attribute) => self.habits.attribute(body),
            // A second record gives a call's status, and others its warnings.
            Some(_) if has("Traceback contains") || !(has("Desc:") || has("executionPlan:")) => {}
            Some(Function::Other(work)) => self.tally.refuse(line, graph::other_work(work)),
            Some(function @ (Function::Execute | Function::Legacy(_))) => {
                self.execution(function, record);
            }
            Some(_) if ending == Ending::Mixed || !has("convDesc:") => {}
            Some(_) if ending == Ending::Cut && self.pending.is_some() => {}
            Some(function) => self.pending = Some((function, line, body.to_vec())),
            None => {}
        }
    }

    fn execution(&mut self, function: Function, record: &Record<'_, Function>) {
        let &Record { line, body, ending, .. } = record;
        let counted = with_fields(body, |fields| {
            let name = fields.find(&["deviceName"]).and_then(|name| name.value().ok());
            // The workspace's address is the last field of the graph API's record.
            let is_short = function == Function::Execute && fields.find(&["Workspace"]).is_none();
            match ending {
                Ending::Mixed => Err(Refusal::Damaged(
                    "two processes wrote to one log at once, and their records are mixed".into(),
                )),
                Ending::Cut if is_short => Err(Refusal::Damaged("this call is cut short".into())),
                _ => {
                    self.gpus.extend(name.map(|name| name.trim_matches(['"', '\\']).to_owned()));
                    let tensor_cores = self.habits.execution(body);
                    self.count(function, line, fields, (1, tensor_cores))
                }
            }
        });
        match counted {
            Ok(()) => self.pending = None,
            Err(_) if ending == Ending::Cut => {
                self.pending.get_or_insert_with(|| (function, line, body.to_vec()));
            }
            Err(refusal) => {
                self.pending = None;
                self.tally.refuse(line, refusal);
            }
        }
    }

    fn count(
        &mut self,
        function: Function,
        line: usize,
        record: Node<'_>,
        executions: (usize, TensorCores),
    ) -> Result<(), Refusal> {
        let (call, algo) = match function {
            Function::Legacy(direction) | Function::Query(direction) => {
                (legacy::call(record, direction)?, legacy::algorithm(record))
            }
            _ => {
                let call = backend::call(record)?;
                (call, backend::engine(record, |loss, text| self.tally.remark(line, loss, text)))
            }
        };
        self.tally.add(line, &call, algo.into_iter().collect(), executions)
    }
}

fn with_fields<T>(body: &[u8], read: impl FnOnce(Node<'_>) -> T) -> T {
    let mut text = str::from_utf8(body).map_or_else(|_| String::from_utf8_lossy(body), Into::into);
    if !text.is_ascii() || memchr::memchr(0x1b, body).is_some() {
        text = pasted::plain(&text).into();
    }
    read(Node::root(&fields::parse(&text)))
}
