//! The programs that the manual of 06d4404 shows: `examples/check_spec.rs`, and the registry's.

use convspec::{
    Check, DeviceChoice, Ending, Finished, Pool, PoolOptions, Program, Registry, RegistryError,
    RegistryKey, RunOptions, Status, Winner,
    conv::{Bytes, Case},
};

use crate::common::Sandbox;

const SPEC: &str = "dir = fwd | dgrad | wgrad  type = f16  input = 2x8x9x9  filter = 8x8x3x3";

/// A test's binary cannot be its own worker, so the command is.
fn pool() -> Pool {
    let executable = Some(env!("CARGO_BIN_EXE_convspec").into());
    Pool::start(&PoolOptions { devices: DeviceChoice::Auto, executable, ..Default::default() })
        .unwrap()
}

#[test]
fn a_spec_is_compiled_and_run_into_a_closure() {
    let _worker = || convspec::serve().map(drop);
    let graph = convspec::compile(&Program::inline(SPEC)).unwrap();
    let mut lines = Vec::new();
    let ending = pool().run(&graph, &RunOptions::default(), &mut |finished: Finished<'_>| {
        let case = &graph.cases[finished.case.0 as usize].case;
        let status = Check::worst(&finished.outcome.checks);
        lines.push((status, format!("{}: {case}", finished.device.info.model)));
    });
    assert_eq!((ending, lines.len()), (Ending::Finished, 3));
    assert!(lines.iter().all(|(status, line)| *status == Status::Pass && line.contains("f16")));
}

#[test]
fn the_registry_tunes_a_key_once() -> Result<(), RegistryError> {
    let (sandbox, pool) = (Sandbox::new(), pool());
    let case = convspec::compile(&Program::inline(SPEC)).unwrap().cases.remove(0).case;
    let time_the_engines = |case: &Case| {
        let (algo, workspace) = ("direct".parse().unwrap(), Bytes(0));
        Ok::<_, RegistryError>(Some(Winner { algo, math: case.math, median_us: 1.0, workspace }))
    };
    let _default = || Registry::open(&Registry::default_path()?);
    let registry = Registry::open(&sandbox.path("registry.jsonl"))?;
    let key = RegistryKey::new(&case, Bytes::mib(256), &pool.workers()[0].record.info);
    let winner = registry.get_or_tune(&key, || time_the_engines(&case))?;
    assert_eq!(winner, time_the_engines(&case)?);
    assert_eq!(registry.get_or_tune(&key, || Ok::<_, RegistryError>(None))?, winner);
    Ok(())
}
