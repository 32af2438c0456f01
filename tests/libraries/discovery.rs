//! Which copy of cuDNN gets loaded.

use std::{fs, process::Command};

use crate::{
    common::Ran,
    machine::{Machine, SILENT_PARTS},
};

const WHEELS: &str = "lib/python3.12/site-packages/nvidia";

#[test]
fn a_named_copy_is_loaded_with_its_own_parts_whatever_the_library_path_holds() {
    let machine = Machine::new();
    let folder = format!("my env [1]/{WHEELS}/cudnn/lib");
    machine.install("other", 3);
    machine.install(&folder, 21);
    machine.run(&["other"], &[]).exits(0).says("9.3.0").says("other/libcudnn.so.9");

    let file = format!("{folder}/libcudnn.so.9");
    let package = folder.strip_suffix("/lib").unwrap();
    for named in [&file, &folder, package, "my env [1]"] {
        machine.run(&["other"], &["--cudnn", named]).exits(0).says("9.21.0").says(&file);
    }
}

#[test]
fn the_library_path_comes_before_pip_and_pip_before_conda_and_the_toolkit() {
    let machine = Machine::new();
    if machine.has_real_cudnn() {
        return;
    }
    let copies = [
        ("CUDA_HOME", "toolkit", "lib64".to_owned(), 1),
        ("CONDA_PREFIX", "conda", "lib".to_owned(), 2),
        ("HOME", "home", format!(".local/{WHEELS}/cudnn/lib"), 3),
        ("VIRTUAL_ENV", "venv", format!("{WHEELS}/cudnn/lib"), 4),
    ];
    let mut command = machine.devices(&["path"], &[]);
    for (variable, root, below, minor) in copies {
        machine.install(&format!("{root}/{below}"), minor);
        command.env(variable, machine.0.path(root));
        Ran::from(&mut command).exits(0).says(&format!("9.{minor}.0"));
    }
    machine.install("path", 5);
    Ran::from(&mut command).exits(0).says("9.5.0");
}

#[test]
fn cublas_is_loaded_from_the_wheel_beside_cudnn() {
    let machine = Machine::new();
    machine.install("nvidia/cudnn/lib", 14);
    let source = "#include <stdio.h>
        __attribute__((constructor)) static void mark() { fclose(fopen(\"loaded\", \"w\")); }";
    machine.library("nvidia/cu13/lib/libcublasLt.so.13", source);
    machine.run(&[], &["--cudnn", "nvidia"]).exits(0);
    assert!(machine.0.path("loaded").exists());
}

#[test]
fn versions_that_share_a_folder_keep_their_own_parts() {
    let machine = Machine::new();
    machine.install("lib", 2);
    let parts =
        SILENT_PARTS.iter().chain(&["graph"]).map(|part| format!("lib/libcudnn_{part}.so.9"));
    for name in parts.chain(["lib/libcudnn.so.9".to_owned()]) {
        fs::rename(machine.0.path(&name), machine.0.path(format!("{name}.2.0"))).unwrap();
    }
    machine.install("lib", 14);
    machine.run(&["lib"], &["--cudnn", "lib/libcudnn.so.9.2.0"]).exits(0).says("9.2.0");
}

#[test]
fn the_environment_that_it_is_installed_in_comes_before_the_active_one() {
    let machine = Machine::new();
    machine.install(&format!("own/{WHEELS}/cudnn/lib"), 24);
    machine.install(&format!("active/{WHEELS}/cudnn/lib"), 4);
    let program = machine.0.path("own/bin/convspec");
    fs::create_dir(program.parent().unwrap()).unwrap();
    // A copy made by this process could still be open in a child that another test starts.
    assert!(
        Command::new("cp")
            .arg(env!("CARGO_BIN_EXE_convspec"))
            .arg(&program)
            .status()
            .unwrap()
            .success()
    );
    let mut command = Command::new(program);
    command.arg("devices").env_clear().env("LD_LIBRARY_PATH", machine.0.path("driver"));
    Ran::from(command.env("VIRTUAL_ENV", machine.0.path("active"))).exits(0).says("9.24.0");
}
