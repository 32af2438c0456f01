//! The variables with which Bazel runs a test. An argument wins over its variable, but filters add up.

use std::{env, fs::File, path::PathBuf};

use super::{RunArgs, args::shard, devices::absolute};
use crate::{cli::exit::Stop, compiler::Filter};

pub(super) fn apply(args: &mut RunArgs) -> Result<(), Stop> {
    if let (None, Some(total)) = (args.shard, variable("TEST_TOTAL_SHARDS")) {
        let text = format!("{}/{total}", variable("TEST_SHARD_INDEX").unwrap_or_default());
        let bad =
            |cause| Stop::usage(format!("TEST_SHARD_INDEX/TEST_TOTAL_SHARDS is {text:?}: {cause}"));
        args.shard = Some(shard(&text).map_err(bad)?);
        // This tells Bazel that the shards do not each run everything.
        if let Some(path) = variable("TEST_SHARD_STATUS_FILE") {
            File::create(&path).map_err(Stop::writing(&path))?;
        }
    }
    args.specs.filter.extend(variable("TESTBRIDGE_TEST_ONLY").map(Filter::part));
    if let (None, Some(path)) = (&args.gtest.gtest_output, variable("XML_OUTPUT_FILE")) {
        args.gtest.gtest_output = absolute(&path).ok();
    }
    Ok(())
}

/// Where Bazel collects a test's files.
pub(super) fn outputs_folder() -> Option<PathBuf> {
    variable("TEST_UNDECLARED_OUTPUTS_DIR").map(PathBuf::from)
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}
