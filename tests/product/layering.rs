//! Imports point one way.

use std::fs;

use crate::{files, relative};

const LAYERS: [&str; 22] = [
    "plumbing",
    "conv",
    "compiler",
    "import",
    "oracle",
    "outcome",
    "registry",
    "device",
    "framework",
    "checker",
    "journal",
    "fault",
    "known",
    "runner",
    "report",
    "record",
    "shrink",
    "repro",
    "selftest",
    "hunt",
    "lsp",
    "cli",
];

/// The modules that the text reaches through `crate::`, in braces too.
fn reached(text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for path in text.split("crate::").skip(1) {
        let mut starts = vec![0];
        let mut depth = 0;
        for (at, letter) in path.char_indices().take_while(|_| path.starts_with('{')) {
            depth += i32::from(letter == '{') - i32::from(letter == '}');
            match depth {
                0 => break,
                1 if letter == ',' || at == 0 => starts.push(at + 1),
                _ => {}
            }
        }
        let word =
            |start: usize| path[start..].trim_start().split(|c: char| !c.is_alphabetic()).next();
        names.extend(starts.into_iter().filter_map(word));
    }
    names
}

#[test]
fn no_module_imports_one_that_comes_after_it() {
    let found = reached("use crate::{a::{b, c}, d::E}; crate::f::g()");
    assert_eq!(found, ["", "a", "d", "f"]);
    for (position, layer) in LAYERS.iter().enumerate() {
        for file in files(&format!("src/{layer}/**/*.rs")) {
            let text = fs::read_to_string(&file).unwrap();
            let later =
                reached(&text).into_iter().find(|name| LAYERS[position + 1..].contains(name));
            assert_eq!(later, None, "in {}", relative(&file));
        }
    }
}

#[test]
fn what_only_reads_results_knows_nothing_of_running_them() {
    for layer in ["framework", "journal", "fault", "known", "report"] {
        for file in files(&format!("src/{layer}/**/*.rs")) {
            let text = fs::read_to_string(&file).unwrap();
            let runs = |name: &&str| ["device", "checker", "runner"].contains(name);
            assert_eq!(reached(&text).into_iter().find(runs), None, "in {}", relative(&file));
        }
    }
}

#[test]
fn every_folder_has_its_place_in_the_order() {
    for file in files("src/*/mod.rs") {
        let folder = file.parent().unwrap().file_name().unwrap();
        assert!(LAYERS.iter().any(|layer| folder == *layer), "{}", relative(&file));
    }
}
