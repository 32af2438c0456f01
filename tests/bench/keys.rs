//! What tells one entry from another.

use std::collections::HashSet;

use convspec::{
    compiler::parse_case,
    conv::Bytes,
    device::cpu_info,
    outcome::{DeviceInfo, DeviceKind, Libraries, LibraryFile},
    registry::RegistryKey,
};

fn gpu(model: &str, cudnn: &str) -> DeviceInfo {
    let file = LibraryFile { path: String::new(), version: cudnn.parse().unwrap() };
    let libraries =
        Libraries { driver: String::new(), cudnn: file.clone(), cublaslt: None, nvrtc: file };
    DeviceInfo { model: model.into(), libraries: Some(libraries), ..cpu_info() }
}

fn key(settings: &str, workspace: u64, device: &DeviceInfo) -> RegistryKey {
    let case = parse_case(&format!("input=2x4x9x9 filter=[4, _, 3, 3] {settings}")).unwrap().case;
    RegistryKey::new(&case, Bytes(workspace), device)
}

#[test]
fn whatever_decides_the_winner_is_in_the_key() {
    let device = gpu("H100", "9.14");
    let settings = "dir=dgrad dir=wgrad batch=3 stride=2 pad=1 pad_end=1 dilation=2 groups=2 \
        mode=conv type=f16 output.type=f16 compute=f64 math=fma layout=nhwc filter.layout=nhwc \
        input.strides=400x100x10x1 input.offset=1 alpha=2 beta=1 bias=true scale=true residual=1 \
        activation=relu activation=gelu";
    let mut keys: Vec<_> = settings.split_whitespace().map(|one| key(one, 0, &device)).collect();
    keys.extend([key("", 0, &device), key("", 1, &device)]);
    keys.extend([gpu("A100", "9.14"), gpu("H100", "9.14.1")].map(|other| key("", 0, &other)));
    assert_eq!(keys.iter().collect::<HashSet<_>>().len(), keys.len());
}

#[test]
fn the_data_and_the_card_are_not() {
    let device = gpu("H100", "9.14");
    let twin =
        DeviceInfo { kind: DeviceKind::Gpu(3), uuid: Some("GPU-3".into()), ..device.clone() };
    assert_eq!(key("seed=7 values=0..1", 0, &twin), key("", 0, &device));
    assert_eq!(key("bias=true seed=7", 0, &twin), key("bias=true", 0, &device));
}
