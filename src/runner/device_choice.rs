//! The value of `--device`.

use std::{fmt, str::FromStr};

/// Each worker takes a process, two threads and two descriptors of the coordinator's 1024.
const MOST_WORKERS: usize = 256;

/// The devices to run on.
#[derive(
    Clone,
    Debug,
    Default,
    PartialEq,
    Eq,
    serde_with::SerializeDisplay,
    serde_with::DeserializeFromStr,
)]
pub enum DeviceChoice {
    /// `gpu`: a worker on each visible GPU.
    #[default]
    AllGpus,
    /// `gpu:0,2`: a worker for each ordinal, which may repeat.
    Gpus(Vec<u32>),
    /// `cpu:N`: this many workers on the host.
    Cpu(usize),
    /// `auto`: all GPUs, or else one worker on the host.
    Auto,
}

impl FromStr for DeviceChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let plain = text.to_ascii_lowercase();
        let (kind, rest) =
            plain.split_once(':').map_or((&*plain, None), |(k, r)| (k, Some(r.trim())));
        let (choice, workers) = match (kind.trim(), rest) {
            ("auto", None) => return Ok(Self::Auto),
            ("gpu" | "cuda", None) => return Ok(Self::AllGpus),
            ("cpu", None) => return Ok(Self::Cpu(1)),
            ("cpu", Some(count)) => {
                let count =
                    count.parse().map_err(|_| "`cpu:` takes a number of workers, as in cpu:4")?;
                (Self::Cpu(count), count)
            }
            ("gpu" | "cuda", Some(list)) => {
                let ordinals: Result<Vec<u32>, _> =
                    list.split(',').map(|n| n.trim().parse()).collect();
                let ordinals =
                    ordinals.map_err(|_| "`gpu:` takes the numbers of GPUs, as in gpu:0,2")?;
                let workers = ordinals.len();
                (Self::Gpus(ordinals), workers)
            }
            _ => return Err("a device is gpu, gpu:0,2, cpu, cpu:N or auto".to_owned()),
        };
        if !(1..=MOST_WORKERS).contains(&workers) {
            return Err(format!("a run takes from 1 to {MOST_WORKERS} workers"));
        }
        Ok(choice)
    }
}

impl fmt::Display for DeviceChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AllGpus => f.write_str("gpu"),
            Self::Gpus(ordinals) => {
                let ordinals: Vec<_> = ordinals.iter().map(u32::to_string).collect();
                write!(f, "gpu:{}", ordinals.join(","))
            }
            Self::Cpu(count) => write!(f, "cpu:{count}"),
            Self::Auto => f.write_str("auto"),
        }
    }
}
