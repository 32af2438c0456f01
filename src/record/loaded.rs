//! The libraries that a program's processes have mapped, which say what it is.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use crate::conv::Pick;

/// How the name of a library begins that shows a framework on a GPU.
const MARKS: [(&str, Pick); 5] = [
    ("libtorch_cuda.so", Pick::PyTorch),
    ("xla_cuda_plugin.so", Pick::Xla),
    ("pjrt_c_api_gpu_plugin.so", Pick::Xla),
    ("libtensorflow_cc.so", Pick::Xla),
    ("libonnxruntime_providers_cuda.so", Pick::OnnxRuntime),
];

/// Of the processes that called cuDNN.
#[derive(Debug, Default)]
pub struct Loaded {
    /// The default pick of each framework.
    pub picks: BTreeSet<Pick>,
    pub cudnn: BTreeSet<PathBuf>,
    /// cuBLASLt and NVRTC.
    pub companions: BTreeSet<PathBuf>,
}

impl Loaded {
    /// Adds what a process has mapped now, if it is still there.
    pub(super) fn look(&mut self, process: &str) {
        let maps = fs::read(format!("/proc/{process}/maps")).unwrap_or_default();
        let maps = String::from_utf8_lossy(&maps);
        for path in maps.lines().filter_map(|line| Some(Path::new(&line[line.find('/')?..]))) {
            let begins = |start| {
                path.file_name()
                    .is_some_and(|name| name.as_encoded_bytes().starts_with(str::as_bytes(start)))
            };
            self.picks
                .extend(MARKS.iter().filter(|(start, _)| begins(start)).map(|&(_, pick)| pick));
            if begins("libcudnn.so") {
                self.cudnn.insert(path.to_owned());
            } else if begins("libcublasLt.so") || begins("libnvrtc.so") {
                self.companions.insert(path.to_owned());
            }
        }
    }
}
