//! Compiling our kernels with NVRTC.

mod cache;

use std::{
    ffi::{CString, c_char, c_int, c_uint},
    ptr,
};

use cudarc::nvrtc::sys::nvrtcProgram;

use self::cache::Cache;
use super::{
    driver,
    libraries::{Shared, functions, open_nvrtc},
};
use crate::{conv::Version, device::DeviceError, outcome::LibraryFile};

type Status = c_uint;
type SizeOf = unsafe extern "C" fn(nvrtcProgram, *mut usize) -> Status;
type CopyOf = unsafe extern "C" fn(nvrtcProgram, *mut u8) -> Status;

/// The newest major version of CUDA that we know, for when no driver says which it supports.
const NEWEST_CUDA: u32 = 13;
const LANGUAGE: &str = "--std=c++17";

functions! {
    struct Api {
        fn nvrtcVersion(*mut c_int, *mut c_int) -> Status;
        fn nvrtcGetErrorString(Status) -> *const c_char;
        fn nvrtcGetNumSupportedArchs(*mut c_int) -> Status;
        fn nvrtcGetSupportedArchs(*mut c_int) -> Status;
        fn nvrtcCreateProgram(
            *mut nvrtcProgram, *const c_char, *const c_char, c_int, *const *const c_char,
            *const *const c_char,
        ) -> Status;
        fn nvrtcDestroyProgram(*mut nvrtcProgram) -> Status;
        fn nvrtcCompileProgram(nvrtcProgram, c_int, *const *const c_char) -> Status;
        fn nvrtcGetProgramLogSize(nvrtcProgram, *mut usize) -> Status;
        fn nvrtcGetProgramLog(nvrtcProgram, *mut u8) -> Status;
        fn nvrtcGetCUBINSize(nvrtcProgram, *mut usize) -> Status;
        fn nvrtcGetCUBIN(nvrtcProgram, *mut u8) -> Status;
        fn nvrtcGetPTXSize(nvrtcProgram, *mut usize) -> Status;
        fn nvrtcGetPTX(nvrtcProgram, *mut u8) -> Status;
    }
}

pub(in crate::device) struct Nvrtc {
    api: Api,
    pub file: LibraryFile,
}

struct Compilation<'a> {
    nvrtc: &'a Nvrtc,
    raw: nvrtcProgram,
}

impl Nvrtc {
    pub fn load() -> Result<Self, DeviceError> {
        let library = open_nvrtc(driver::cuda_major().unwrap_or(NEWEST_CUDA))?;
        let path = library.path().display().to_string();
        let api = Api::resolve(&library).map_err(|missing| {
            DeviceError::Library(format!("{path} is not NVRTC: it has no function {missing}"))
        })?;
        let (mut major, mut minor) = (0, 0);
        // SAFETY: it writes two integers, and fails only for a null pointer.
        unsafe { (api.nvrtcVersion)(&mut major, &mut minor) };
        let version = Version { major: major as u32, minor: minor as u32, patch: 0 };
        Ok(Self { api, file: LibraryFile { path, version } })
    }

    /// A cubin for a GPU of this compute capability, or PTX if this NVRTC does not know the GPU.
    pub fn compile(&self, source: &str, sm: u32) -> Result<Vec<u8>, DeviceError> {
        let (version, sm_text) = (self.file.version.to_string(), sm.to_string());
        let cache = Cache::of_user(&[source, LANGUAGE, &sm_text, &version]);
        let cached = || cache.as_ref().and_then(Cache::read);
        if let Some(image) = cached() {
            return Ok(image);
        }
        let _compiling = cache.as_ref().and_then(|cache| cache.lock().ok());
        if let Some(image) = cached() {
            return Ok(image);
        }
        let image = self.compile_afresh(source, sm).map_err(|problem| {
            let path = &self.file.path;
            DeviceError::Library(format!(
                "NVRTC {version} ({path}) cannot compile convspec's kernels for sm_{sm}: {problem}"
            ))
        })?;
        if let Some(cache) = cache {
            // Without a cache the next start is slower, and no less right.
            cache.write(&image).ok();
        }
        Ok(image)
    }

    fn compile_afresh(&self, source: &str, sm: u32) -> Result<Vec<u8>, String> {
        let api = &self.api;
        let known = self.architectures()?.into_iter().filter(|&known| known <= sm).max();
        let known = known.ok_or("the GPU is too old for it; put CUDA 12's on LD_LIBRARY_PATH")?;
        let (kind, size_of, copy_of): (_, SizeOf, CopyOf) = match known == sm {
            true => ("sm", api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN),
            false => ("compute", api.nvrtcGetPTXSize, api.nvrtcGetPTX),
        };
        let program = Compilation::new(self, source)?;
        program.compile(&[LANGUAGE, &format!("--gpu-architecture={kind}_{known}")])?;
        program.output(size_of, copy_of)
    }

    fn architectures(&self) -> Result<Vec<u32>, String> {
        let mut count = 0;
        // SAFETY: it writes one integer.
        self.check(unsafe { (self.api.nvrtcGetNumSupportedArchs)(&mut count) })?;
        let mut architectures = vec![0; count.max(0) as usize];
        // SAFETY: it writes as many integers as it has just said.
        self.check(unsafe { (self.api.nvrtcGetSupportedArchs)(architectures.as_mut_ptr()) })?;
        Ok(architectures.into_iter().map(|sm| sm as u32).collect())
    }

    fn check(&self, status: Status) -> Result<(), String> {
        match status {
            0 => Ok(()),
            // SAFETY: it gives a static string for any status.
            _ => Err(unsafe { Shared::text_at((self.api.nvrtcGetErrorString)(status)) }),
        }
    }
}

impl<'a> Compilation<'a> {
    fn new(nvrtc: &'a Nvrtc, source: &str) -> Result<Self, String> {
        let source = CString::new(source).map_err(|error| error.to_string())?;
        let (mut raw, name, none) = (ptr::null_mut(), c"kernels.cu".as_ptr(), ptr::null());
        // SAFETY: both texts are C strings, which NVRTC copies, and there are no headers.
        nvrtc.check(unsafe {
            (nvrtc.api.nvrtcCreateProgram)(&mut raw, source.as_ptr(), name, 0, none, none)
        })?;
        Ok(Self { nvrtc, raw })
    }

    fn compile(&self, options: &[&str]) -> Result<(), String> {
        let api = &self.nvrtc.api;
        let options: Vec<_> = options.iter().flat_map(|&option| CString::new(option)).collect();
        let pointers: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let count = pointers.len() as c_int;
        // SAFETY: there are `count` C strings, which outlive the call.
        let status = unsafe { (api.nvrtcCompileProgram)(self.raw, count, pointers.as_ptr()) };
        self.nvrtc.check(status).map_err(|problem| {
            let log = self.output(api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog);
            format!("{problem}\n{}", Shared::text(&log.unwrap_or_default()).trim_end())
        })
    }

    fn output(&self, size_of: SizeOf, copy_of: CopyOf) -> Result<Vec<u8>, String> {
        let mut size = 0;
        // SAFETY: it writes one size.
        self.nvrtc.check(unsafe { size_of(self.raw, &mut size) })?;
        let mut bytes = vec![0; size];
        // SAFETY: it writes as many bytes as its partner has just said.
        self.nvrtc.check(unsafe { copy_of(self.raw, bytes.as_mut_ptr()) })?;
        Ok(bytes)
    }
}

impl Drop for Compilation<'_> {
    fn drop(&mut self) {
        // SAFETY: the program is destroyed once.
        unsafe { (self.nvrtc.api.nvrtcDestroyProgram)(&mut self.raw) };
    }
}

#[cfg(test)]
mod tests {
    use super::Nvrtc;

    const KERNEL: &str = r#"extern "C" __global__ void one(int* out) { *out = 1; }"#;

    #[test]
    #[ignore = "needs NVRTC"]
    fn a_known_gpu_gets_a_cubin_and_a_newer_one_ptx() {
        let nvrtc = Nvrtc::load().unwrap();
        assert!(nvrtc.compile_afresh(KERNEL, 90).unwrap().starts_with(b"\x7fELF"));
        let ptx = String::from_utf8(nvrtc.compile_afresh(KERNEL, 990).unwrap()).unwrap();
        assert!(ptx.contains(".entry one"), "{ptx}");
        assert!(nvrtc.compile_afresh(KERNEL, 20).unwrap_err().contains("too old"));
    }

    #[test]
    #[ignore = "needs NVRTC"]
    fn an_error_carries_the_log() {
        let error = Nvrtc::load().unwrap().compile("int x = undeclared;", 90).unwrap_err();
        assert!(error.to_string().contains("\"undeclared\" is undefined"), "{error}");
    }
}
