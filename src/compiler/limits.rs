//! The limits past which a spec is refused.

/// Blocks, brackets, powers, `let`s, presets and `use`s within one another.
pub const NESTING: usize = 64;

pub const FILE_BYTES: u64 = 64 << 20;

pub const STATEMENT_BYTES: usize = 4 << 20;

/// Cases in a run, unless the program says otherwise.
pub const CASES: u64 = 10_000_000;

/// Pairs or triples of values that one test may be asked to cover.
pub const TUPLES: u64 = 5_000_000;

/// Numbers, words and operators in one test, once its presets and `any`s are written out.
pub const TERMS: usize = 2_000_000;

/// The steps that one test may spend on combinations that give no case, where a run may have
/// `max_cases`. A step is about one operation of arithmetic.
pub fn search_steps(max_cases: u64) -> u64 {
    max_cases.max(1_000_000).saturating_mul(20)
}

/// The further steps that each case earns when it is found, in a test that may give `most_cases`.
///
/// A whole test can earn 20 times [`search_steps`]. One that asks for more than that pays for gains
/// little from each case, and so is refused almost as soon as one that finds none.
pub fn search_steps_for_a_case(max_cases: u64, most_cases: f64) -> u64 {
    (20.0 * search_steps(max_cases) as f64 / most_cases).min(1e5) as u64
}
