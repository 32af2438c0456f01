//! Builds a run's folder by hand, so that GPUs' results can be reported without a GPU.

use std::collections::BTreeMap;

use convspec::{
    compiler::CaseId,
    conv::{Bytes, Expectation},
    journal::{
        CaseRecord, DeviceRecord, Ending, FORMAT_VERSION, JournalWriter, Repetition, RunRecord,
        Selected,
    },
    oracle::Passes,
    outcome::{
        Check, DeviceInfo, DeviceKind, Heuristic, Libraries, LibraryFile, Reach, Timing, Work,
    },
};

use crate::common::Sandbox;

pub struct Run {
    pub record: RunRecord,
    pub selected: Vec<Selected>,
    pub results: Vec<CaseRecord>,
}

pub fn name(batch: u32) -> String {
    format!("dir=fwd type=f16 layout=nhwc input={batch}x8x10x10 filter=4x8x3x3")
}

/// Reads `gemm:pass engine(3):wrong`. A third part is the time in microseconds.
pub fn checks(text: &str) -> Vec<Check> {
    let check = |text: &str| {
        let parts: Vec<_> = text.split(':').collect();
        let timing = parts.get(2).map(|time| Timing {
            median_us: time.parse().unwrap(),
            spread_us: 2.0,
            runs: 9,
            call_us: None,
            find_us: None,
        });
        Check { timing, ..Check::new(parts[0].parse().unwrap(), parts[1].parse().unwrap()) }
    };
    text.split_whitespace().map(check).collect()
}

/// [`checks`] with a rank in mode A's list after `@`, or `@-` for one that no heuristic proposes.
pub fn reaching(text: &str) -> Vec<Check> {
    let check = |text: &str| {
        let Some((text, rank)) = text.split_once('@') else { return checks(text).remove(0) };
        let rank = rank.parse().ok();
        let (reach, first_choice_of) = match rank {
            Some(0) => (Reach::Default, vec![Heuristic::ModeA]),
            Some(_) => (Reach::Autotune, Vec::new()),
            None => (Reach::Direct, Vec::new()),
        };
        Check { reach: Some(reach), rank, first_choice_of, ..checks(text).remove(0) }
    };
    text.split_whitespace().map(check).collect()
}

/// The entries of a folder's `faults.json`.
pub fn faults_json(sandbox: &Sandbox, folder: &str) -> Vec<serde_json::Value> {
    let text = sandbox.read(&format!("{folder}/faults.json"));
    let file: serde_json::Value = serde_json::from_str(&text).unwrap();
    assert_eq!(file["format_version"], 1);
    file["faults"].as_array().unwrap().clone()
}

pub fn gpu(ordinal: u32, cudnn: &str) -> DeviceRecord {
    let file = |path: &str| LibraryFile { path: path.into(), version: cudnn.parse().unwrap() };
    let (cudnn, nvrtc) = (file("/opt/my cudnn/libcudnn.so.9"), file("/opt/libnvrtc.so"));
    let info = DeviceInfo {
        kind: DeviceKind::Gpu(ordinal),
        model: "Test GPU".into(),
        uuid: None,
        sm: Some(90),
        total_memory: Bytes::mib(8192),
        free_memory: Bytes::mib(8192),
        is_exclusive: false,
        unusable: None,
        libraries: Some(Libraries { driver: "580.1".into(), cudnn, cublaslt: None, nvrtc }),
    };
    DeviceRecord {
        label: format!("gpu:{ordinal}"),
        info,
        memory_limit: Bytes::mib(4096),
        memory: Default::default(),
        restarts: 0,
        retired: None,
        incidents: Vec::new(),
        gaps: Vec::new(),
    }
}

impl Run {
    /// A finished run on one GPU, with a case for each list of [`checks`], of batch 1, 2 and so on.
    pub fn of(cases: &[&str]) -> Self {
        let record = RunRecord {
            format_version: FORMAT_VERSION,
            convspec: "0.1.0".into(),
            command: vec!["convspec".into(), "run".into()],
            cudnn_named: None,
            timeout: None,
            host: "node".into(),
            started: 1_800_000_000,
            seconds: 10.0,
            fingerprint: "f".into(),
            shard: None,
            selected: None,
            gaps: Vec::new(),
            work: Work::Check,
            passes: Passes::Both,
            on: Repetition::Any,
            allow_no_memory: false,
            skips_compiled: false,
            unfinished: Vec::new(),
            cure: None,
            environment: BTreeMap::new(),
            devices: vec![gpu(0, "9.14.0")],
            timings: Default::default(),
            ending: Some(Ending::Finished),
        };
        let mut run = Self { record, selected: Vec::new(), results: Vec::new() };
        for (entry, text) in (0..).zip(cases) {
            run.select("net.layer", &name(entry + 1));
            run.finish(entry, "gpu:0", checks(text));
        }
        run
    }

    pub fn select(&mut self, class: &str, name: &str) -> u32 {
        let entry = self.selected.len() as u32;
        self.selected.push(Selected {
            entry,
            id: CaseId(entry),
            class: class.into(),
            case: name.parse().unwrap(),
            source: "specs/net.conv:7".into(),
            settings: Default::default(),
            expect: Vec::new(),
        });
        entry
    }

    pub fn finish(&mut self, entry: u32, device: &str, checks: Vec<Check>) {
        let Selected { class, case, .. } = self.selected[entry as usize].clone();
        self.results.push(CaseRecord {
            format_version: FORMAT_VERSION,
            entry,
            class,
            name: case.to_string(),
            status: Check::worst(&checks),
            device: device.into(),
            finished: 5.0,
            seconds: 1.118,
            checks,
        });
    }

    pub fn with(mut self, change: impl FnOnce(&mut RunRecord)) -> Self {
        change(&mut self.record);
        self
    }

    pub fn expecting(mut self, expect: &[Expectation]) -> Self {
        self.selected.iter_mut().for_each(|selected| selected.expect = expect.to_vec());
        self
    }

    /// Results are written last first, as they need not arrive in order.
    pub fn write(&self, sandbox: &Sandbox, folder: &str) {
        let (folder, selected) = (sandbox.path(folder), self.selected.clone());
        let mut writer = JournalWriter::claim(&folder).unwrap();
        writer.start(&self.record, selected, &()).unwrap();
        self.results.iter().rev().for_each(|record| writer.append(record).unwrap());
        writer.flush().unwrap();
    }

    /// A new sandbox with this run in the folder `run`.
    pub fn sandbox(&self) -> Sandbox {
        let sandbox = Sandbox::new();
        self.write(&sandbox, "run");
        sandbox
    }
}

/// A `<testcase>`, as an independent parser reads it.
#[derive(Debug)]
pub struct JunitTest {
    pub class: String,
    pub name: String,
    /// `pass`, `failure`, `error` or `skipped`.
    pub mark: String,
    pub message: String,
    pub body: String,
}

/// Reads a JUnit file, and asserts that each count in it is that of the elements below.
pub fn junit(sandbox: &Sandbox, file: &str) -> Vec<JunitTest> {
    let text = sandbox.read(file);
    let document = roxmltree::Document::parse(&text).unwrap();
    for node in document.descendants().filter(|node| node.has_attribute("tests")) {
        let counts = [
            ("tests", "testcase"),
            ("failures", "failure"),
            ("errors", "error"),
            ("skipped", "skipped"),
        ];
        for (stated, tag) in
            counts.iter().filter_map(|(name, tag)| Some((node.attribute(*name)?, *tag)))
        {
            let found = node.descendants().filter(|node| node.has_tag_name(tag)).count();
            assert_eq!(stated, found.to_string(), "{tag}");
        }
    }
    let test = |node: roxmltree::Node| {
        let child = node.first_element_child();
        let mark = child.map(|child| child.tag_name().name()).filter(|&tag| tag != "system-out");
        JunitTest {
            class: node.attribute("classname").unwrap().into(),
            name: node.attribute("name").unwrap().into(),
            mark: mark.unwrap_or("pass").into(),
            message: child.and_then(|child| child.attribute("message")).unwrap_or("").into(),
            body: child.and_then(|child| child.text()).unwrap_or("").into(),
        }
    };
    document.descendants().filter(|node| node.has_tag_name("testcase")).map(test).collect()
}

pub fn marks(sandbox: &Sandbox, file: &str) -> Vec<String> {
    junit(sandbox, file).into_iter().map(|test| test.mark).collect()
}
