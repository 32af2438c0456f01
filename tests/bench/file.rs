//! The registry's file, as people and accidents leave it.

use std::{fs, os::unix::fs::PermissionsExt};

use convspec::registry::{Registry, RegistryError};

use crate::{
    common::Sandbox,
    support::{REGISTRY, key, winner},
};

fn open(sandbox: &Sandbox) -> Result<Registry, RegistryError> {
    Registry::open(&sandbox.path(REGISTRY))
}

/// The text of a registry with the keys 1 and 2.
fn two_entries() -> String {
    let sandbox = Sandbox::new();
    let registry = open(&sandbox).unwrap();
    [1, 2].into_iter().for_each(|n| registry.insert(key(n), winner(n as f64)).unwrap());
    sandbox.read(REGISTRY)
}

#[test]
fn the_format_is_the_documented_one() {
    let first = concat!(
        r#"{"format_version":1,"key":{"case":"dir=fwd type=f32 layout=nchw input=1x2x5x5 "#,
        r#"filter=2x2x3x3","workspace_limit":1,"model":"CPU (not cuDNN)","cudnn":null},"#,
        r#""winner":{"algo":"direct","math":"default","median_us":1.0,"workspace":0}}"#,
    );
    assert_eq!(two_entries().lines().next(), Some(first));
}

#[test]
fn a_file_that_an_editor_saved_is_read_and_added_to() {
    let text = two_entries();
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n\r\n"));
    let forms = [text.trim_end().to_owned(), marked.clone(), marked.repeat(2)];
    for bytes in forms {
        let sandbox = Sandbox::new();
        sandbox.write(REGISTRY, bytes);
        let writer = open(&sandbox).unwrap();
        writer.insert(key(3), winner(3.0)).unwrap();
        assert!(String::from_utf8(fs::read(sandbox.path(REGISTRY)).unwrap()).is_ok());
        for registry in [writer, open(&sandbox).unwrap()] {
            (1..=3).for_each(|n| assert_eq!(registry.get(&key(n)), Some(winner(n as f64))));
        }
    }
}

#[test]
fn damage_is_named_by_its_line_and_never_written_over() {
    let text = two_entries();
    let cases = [
        (text[..text.len() - 20].to_owned(), ":2: the registry is damaged: EOF"),
        (text.replace("direct", "dirct"), ":1: the registry is damaged: `dirct` is not"),
        (format!("{text}\0\0\0\0"), ":3: the registry is damaged"),
        (format!("{text}{{\"format_version\":1}}\n"), ":3: the registry is damaged: missing field"),
        (format!("{text}{{\"format_version\":2}}\n"), ":3: the registry has format 2"),
        (text.replace("version\":1", "version\":9"), ":1: the registry has format 9"),
    ];
    for (content, message) in cases {
        let sandbox = Sandbox::new();
        let opened_before = open(&sandbox).unwrap();
        opened_before.insert(key(1), winner(1.0)).unwrap();
        sandbox.write(REGISTRY, &content);
        let insert = || opened_before.insert(key(5), winner(5.0)).unwrap_err();
        for error in [open(&sandbox).unwrap_err(), insert(), insert()] {
            assert!(error.to_string().contains(message), "{error}");
        }
        assert_eq!(sandbox.read(REGISTRY), content);
    }
}

#[test]
fn a_time_that_json_cannot_hold_is_refused() {
    let sandbox = Sandbox::new();
    assert!(open(&sandbox).unwrap().insert(key(1), winner(f64::NAN)).is_err());
    assert_eq!(sandbox.read(REGISTRY), "");
}

#[test]
fn a_registry_that_is_deleted_starts_again() {
    let sandbox = Sandbox::new();
    let registry = open(&sandbox).unwrap();
    registry.insert(key(1), winner(1.0)).unwrap();
    fs::remove_file(sandbox.path(REGISTRY)).unwrap();
    registry.insert(key(2), winner(2.0)).unwrap();
    assert_eq!((registry.get(&key(1)), registry.get(&key(2))), (None, Some(winner(2.0))));
}

#[test]
fn superseded_lines_are_dropped_and_the_link_and_permissions_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("shared.jsonl", two_entries().repeat(600));
    let target = sandbox.path("shared.jsonl");
    fs::set_permissions(&target, PermissionsExt::from_mode(0o664)).unwrap();
    std::os::unix::fs::symlink(&target, sandbox.path(REGISTRY)).unwrap();
    open(&sandbox).unwrap().insert(key(1), winner(9.0)).unwrap();

    assert_eq!(sandbox.read("shared.jsonl").lines().count(), 2);
    assert_eq!(fs::metadata(target).unwrap().permissions().mode() & 0o777, 0o664);
    let registry = open(&sandbox).unwrap();
    assert_eq!([1, 2].map(|n| registry.get(&key(n))), [9.0, 2.0].map(|time| Some(winner(time))));
}

#[test]
fn a_file_that_is_not_utf8_is_refused_and_kept() {
    let (sandbox, text) = (Sandbox::new(), format!("\u{feff}{}", two_entries()));
    let utf16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    sandbox.write(REGISTRY, &utf16);
    assert!(open(&sandbox).err().unwrap().to_string().contains("utf-8"));
    assert_eq!(fs::read(sandbox.path(REGISTRY)).unwrap(), utf16);
}
