//! Versions of libraries.

use std::str::FromStr;

/// A version that compares as versions do: 9.9 is before 9.11.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, derive_more::Display)]
#[display("{major}.{minor}.{patch}")]
#[derive(serde_with::SerializeDisplay, serde_with::DeserializeFromStr)]
pub struct Version {
    /// The 9 of 9.14.1.
    pub major: u32,
    /// The 14 of 9.14.1.
    pub minor: u32,
    /// The 1 of 9.14.1.
    pub patch: u32,
}

/// Parts that are left out are 0.
impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts: Result<Vec<u32>, _> = text.split('.').map(str::parse).collect();
        match parts.as_deref() {
            Ok(&[major]) => Ok(Self { major, minor: 0, patch: 0 }),
            Ok(&[major, minor]) => Ok(Self { major, minor, patch: 0 }),
            Ok(&[major, minor, patch]) => Ok(Self { major, minor, patch }),
            _ => Err(format!("`{text}` is not a version such as 9.11")),
        }
    }
}
