//! Which folders may be reported as one run.

use crate::{
    journal::{Journal, RunRecord},
    oracle::Passes,
};

/// A folder, after its seed if it is a hunt's.
pub(super) type Part = (Option<u64>, Journal);

pub(super) fn obstacle(one: &Part, other: &Part) -> Option<String> {
    disagreement(&one.1.run, &other.1.run).or_else(|| overlap(one, other))
}

/// Why the results of two folders do not belong together.
fn disagreement(one: &RunRecord, other: &RunRecord) -> Option<String> {
    let library =
        |run: &RunRecord| run.cudnn().map_or("the CPU".to_owned(), |v| format!("cuDNN {v}"));
    let both_ran = !one.devices.is_empty() && !other.devices.is_empty();
    Some(if one.work != other.work {
        format!("one is a {} run and one a {} run", one.work, other.work)
    } else if one.fingerprint != other.fingerprint {
        "they ran different specs, or different selections of their cases".to_owned()
    } else if both_ran && one.cudnn() != other.cudnn() {
        format!("one ran on {} and the other on {}", library(one), library(other))
    } else if let Some((own, its)) =
        one.devices.iter().zip(&other.devices).find_map(|(a, b)| a.info.other_cublaslt(&b.info))
    {
        format!("one ran with cuBLASLt {own} and the other with {its}")
    } else if one.passes.or(Passes::Extreme) != other.passes.or(Passes::Extreme) {
        format!("one has --passes {} and the other {}", one.passes, other.passes)
    } else if one.skips_compiled != other.skips_compiled {
        "only one has --skip-compiled".to_owned()
    } else if one.on != other.on {
        format!("one has --on {} and the other {}", one.on, other.on)
    } else {
        let mut names = one.switches().chain(other.switches()).map(|(name, _)| name);
        let name = names.find(|&name| one.environment.get(name) != other.environment.get(name))?;
        let setting = |run: &RunRecord| {
            run.environment.get(name).map_or(format!("no {name}"), |to| format!("{name}={to}"))
        };
        format!("one ran with {} and the other with {}", setting(one), setting(other))
    })
}

/// Why two folders are not different parts of the work.
fn overlap(one: &Part, other: &Part) -> Option<String> {
    let shards = (one.1.run.shard, other.1.run.shard);
    if let Some(seed) = one.0 {
        let shard = shards.0.map(|s| format!(" and --shard {}/{}", s.index, s.total));
        return (one.0 == other.0 && shards.0 == shards.1)
            .then(|| format!("both hunted with --seed {seed}{}", shard.unwrap_or_default()));
    }
    Some(match shards {
        (None, None) if one.1.run.models().is_disjoint(&other.1.run.models()) => return None,
 (None, _) | (_, None) => { "they are not both shards of a run, nor whole runs on different models of GPU; `convspec diff` compares whole runs".to_owned()
        }
        (Some(one), Some(other)) if one.total != other.total => {
            format!("one is of {} shards and the other of {}", one.total, other.total)
        }
        (Some(one), Some(other)) if one == other => {
            format!("both are shard {}/{}", one.index, one.total)
        }
        _ => return None,
    })
}
