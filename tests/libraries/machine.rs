//! A folder with a fake driver and NVRTC, into which fake copies of cuDNN are installed.

use std::{collections::BTreeSet, env, fs, process::Command};

use crate::common::{Ran, Sandbox};

/// The functions that convspec asks for are read from its own tables.
const DRIVER: &str = include_str!("../../src/device/cuda/driver/api.rs");
const NVRTC: &str = include_str!("../../src/device/cuda/nvrtc/mod.rs");
const CUDNN: &str = include_str!("../../src/device/cuda/cudnn/api.rs");

/// The parts of cuDNN that only have to be there.
pub const SILENT_PARTS: [&str; 5] =
    ["ops", "cnn", "engines_precompiled", "engines_runtime_compiled", "heuristic"];

pub struct Machine(pub Sandbox);

impl Machine {
    pub fn new() -> Self {
        Command::new("cc").arg("--version").output().expect("these tests need a C compiler, `cc`");
        let machine = Self(Sandbox::new());
        let driver = "
            int cuDriverGetVersion(int *version) { *version = 13000; return 0; }
            int cuDeviceGetCount(int *count) { *count = 1; return 0; }
            int cuDeviceGetName(char *name) { __builtin_strcpy(name, \"Fake\"); return 0; }
            int cuMemGetInfo_v2(long *free, long *all) { *free = *all = 1L << 34; return 0; }";
        machine.library("driver/libcuda.so.1", &completed(driver, DRIVER, "cu"));
        let nvrtc =
            "int nvrtcVersion(int *major, int *minor) { *major = 13; *minor = 7; return 0; }";
        machine.library("driver/libnvrtc.so.13", &completed(nvrtc, NVRTC, "nvrtc"));
        machine.library("empty.so", "");
        machine.empty_library("driver/libcublasLt.so.13");
        machine
    }

    pub fn empty_library(&self, path: &str) {
        fs::copy(self.0.path("empty.so"), self.0.path(path)).unwrap();
    }

    /// Compiles a library that looks for others beside itself, after `LD_LIBRARY_PATH`.
    pub fn library(&self, path: &str, source: &str) {
        self.0.write("source.c", source);
        let path = self.0.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let name = path.file_name().unwrap().to_str().unwrap();
        let soname = name.split('.').take(3).collect::<Vec<_>>().join(".");
        let link = format!("-Wl,-soname,{soname},--enable-new-dtags,-rpath,$ORIGIN");
        let mut command = Command::new("cc");
        command.args(["-shared", "-fPIC", "-w", &link, "-o"]).arg(&path);
        Ran::from(command.arg(self.0.path("source.c")).arg("-ldl")).exits(0);
    }

    /// Installs cuDNN 9.`minor`. As the real one does, it has the version from one of its parts,
    /// which it asks the loader for by bare name, the full version first.
    pub fn install(&self, folder: &str, minor: u32) {
        self.install_for_cuda(folder, minor, 13);
    }

    pub fn install_for_cuda(&self, folder: &str, minor: u32, cuda: u32) {
        self.part(&format!("{folder}/libcudnn_graph.so.9"), minor);
        for part in SILENT_PARTS {
            self.empty_library(&format!("{folder}/libcudnn_{part}.so.9"));
        }
        let front = format!(
            "#include <dlfcn.h>
            long cudnnGetCudartVersion() {{ return {cuda}000; }}
            long cudnnGetVersion() {{
                void *part = dlopen(\"libcudnn_graph.so.9.{minor}.0\", RTLD_LAZY);
                if (!part) part = dlopen(\"libcudnn_graph.so.9\", RTLD_LAZY);
                return *(long *)dlsym(part, \"version\");
            }}"
        );
        self.library(&format!("{folder}/libcudnn.so.9"), &completed(&front, CUDNN, "cudnn"));
    }

    pub fn part(&self, path: &str, minor: u32) {
        self.library(path, &format!("long version = {};", 90_000 + minor * 100));
    }

    /// `convspec devices`, with these folders after the driver's on `LD_LIBRARY_PATH`.
    pub fn devices(&self, library_path: &[&str], args: &[&str]) -> Command {
        self.command(library_path, &[&["devices"], args].concat())
    }

    pub fn command(&self, library_path: &[&str], args: &[&str]) -> Command {
        let folders = ["driver"].iter().chain(library_path).map(|folder| self.0.path(folder));
        let mut command = self.0.command(args);
        command.env_clear().env("HOME", self.0.path("home"));
        command.env("LD_LIBRARY_PATH", env::join_paths(folders).unwrap());
        command
    }

    pub fn run(&self, library_path: &[&str], args: &[&str]) -> Ran {
        Ran::from(&mut self.devices(library_path, args))
    }

    /// Whether a real cuDNN is installed, which would be found before any of pip's.
    pub fn has_real_cudnn(&self) -> bool {
        let real = self.run(&[], &[]).stdout.contains("libcudnn.so");
        if real {
            eprintln!("skipped: this machine has a cuDNN of its own");
        }
        real
    }
}

#[test]
fn a_gpu_that_is_busy_leaves_the_others_in_use() {
    let machine = Machine::new();
    machine.install("cudnn", 14);
    let driver = "
        int cuDriverGetVersion(int *version) { *version = 13000; return 0; }
        int cuDeviceGetCount(int *count) { *count = 2; return 0; }
        int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
        int cuDevicePrimaryCtxRetain(void **context, int device) { return device == 0 ? 46 : 0; }
        int cuMemGetInfo_v2(long *free, long *all) { *free = *all = 1L << 34; return 0; }";
    machine.library("driver/libcuda.so.1", &completed(driver, DRIVER, "cu"));
    machine
        .run(&["cudnn"], &[])
        .exits(0)
        .says("cannot be used now: opening GPU 0 failed")
        .says("16 GiB free");
    let run = |device| {
        let args = ["run", "-e", "input=1x1x1 filter=1x1x1", "--device", device];
        Ran::from(&mut machine.command(&["cudnn"], &args)).stderr
    };
    // The fake NVRTC compiles nothing, so a worker gets no further than its start.
    assert!(run("gpu:0").contains("opening GPU 0 failed"));
    for device in ["gpu:1", "gpu"] {
        let said = run(device);
        assert!(said.contains("gpu:1") && !said.contains("error: opening GPU 0"), "{said}");
    }
}

/// Adds a function that succeeds for each one in the table that `source` does not define.
fn completed(source: &str, table: &str, prefix: &str) -> String {
    let words: BTreeSet<_> = table.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    let missing = words.into_iter().filter(|word| {
        word.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(char::is_uppercase))
            && !source.contains(&format!(" {word}("))
    });
    missing.fold(source.to_owned(), |all, name| format!("{all}\nint {name}() {{ return 0; }}"))
}
