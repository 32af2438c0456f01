//! The data that a case is run on.

use std::iter::zip;

use serde::{Deserialize, Serialize};

use super::{
    Extremes, FusedData, Part, Pass, Pattern, Side, Values, Walk,
    extent::most_terms,
    fused_data, mix,
    thin::{self, thin_products},
};
use crate::conv::{Case, DataType, Keyword, Math, Role, TensorName};

/// Sums of random signs stay within this many standard deviations, in tensors of any size.
const DEVIATIONS: f64 = 7.0;

/// Which data, by name. With the case, it gives every value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Data {
    /// Small non-zero integers everywhere.
    Dense {
        /// Which of several independent sets.
        draw: u32,
    },
    /// Integers large enough to saturate an i8 result, or to use all bits of i8 operands.
    Wide,
    /// Signs in the first operand, and a few signs among zeros in the second.
    Thin {
        round: u32,
        /// Which of its non-zeros.
        part: Part,
    },
    /// Reals from the case's `values`.
    Real {
        /// Which of several independent sets.
        draw: u32,
    },
    /// NaN, infinities, and values whose sums overflow or are subnormal.
    Extreme {
        /// Which of [`Extremes::sets`].
        set: u32,
    },
}

impl Data {
    /// The first set of reals.
    pub const REAL: Self = Self::Real { draw: 0 };

    pub fn is_real(self) -> bool {
        matches!(self, Self::Real { .. })
    }

    pub fn pass(self) -> Pass {
        match self {
            Self::Real { .. } => Pass::Real,
            Self::Extreme { .. } => Pass::Extreme,
            _ => Pass::Exact,
        }
    }

    /// The sets that the exact pass starts with.
    pub fn dense_sets(case: &Case) -> Vec<Self> {
        let dense = (0..draws(case)).map(|draw| Self::Dense { draw });
        dense.chain(case.compute.is_integer().then_some(Self::Wide)).collect()
    }

    /// The sets of the real pass. An error that hangs on a few roundings can be small by chance,
    /// so a case with a tiny tensor is drawn again.
    pub fn real_sets(case: &Case) -> Vec<Self> {
        let fewest = Role::ALL.iter().map(|&role| case.shape(role).elements()).min().unwrap_or(1);
        (0..8u64.div_ceil(fewest) as u32).map(|draw| Self::Real { draw }).collect()
    }

    pub fn extreme_sets(case: &Case) -> Vec<Self> {
        (0..Extremes::sets(case).len() as u32).map(|set| Self::Extreme { set }).collect()
    }

    pub fn thin_rounds(case: &Case) -> u32 {
        thin::rounds(case).max(draws(case))
    }

    /// The same for an engine whose kernels have had all those rounds under another setting.
    pub fn fewest_thin_rounds(case: &Case) -> u32 {
        draws(case)
    }

    /// The share of the longest reduced axis that so many thin rounds cover.
    pub fn thin_share(case: &Case, rounds: u32) -> f64 {
        Walk::new(case, thin_products(case), 0, Part::WHOLE).covered_by(rounds)
    }

    /// The data that is most like a user's: the real pass's, where there is one.
    pub fn typical(case: &Case) -> Self {
        if Self::has_real(case) { Self::REAL } else { Self::Dense { draw: 0 } }
    }

    /// Whether the case has a real pass. Integer arithmetic has none.
    pub fn has_real(case: &Case) -> bool {
        !case.compute.is_integer() && !case.operand_types().iter().any(|kind| kind.is_integer())
    }
}

/// Products that were left out can cancel by chance in one result, but hardly in 16. So a result
/// whose smallest slice has fewer elements than that is drawn again.
fn draws(case: &Case) -> u32 {
    let shape = case.shape(case.direction.result());
    let slice = shape.elements() / shape.iter().max().unwrap_or(&1);
    16u64.div_ceil(slice).min(12) as u32
}

/// The contents of a case's tensors.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dataset {
    pub data: Data,
    /// The operands, in the order of [`crate::conv::Direction::operands`].
    pub operands: [Pattern; 2],
    /// What the result's buffer holds at the start, where beta is not 0 or it is the residual.
    pub prior: Option<Pattern>,
    /// No result has more non-zero products than this.
    pub terms: f64,
    /// What the fused steps read, if the case has any.
    pub fused: Option<FusedData>,
}

impl Dataset {
    pub fn new(case: &Case, data: Data) -> Self {
        Self::on(Side::Drawn, case, data)
    }

    /// The data of this name in each form that is run. Only an activation needs more than one.
    pub fn sides(case: &Case, data: Data) -> impl Iterator<Item = Self> {
        Side::all(case, data).iter().map(move |&side| Self::on(side, case, data))
    }

    fn on(side: Side, case: &Case, data: Data) -> Self {
        let mut terms = most_terms(&case.geometry, case.direction);
        let mut in_whole_round = terms;
        let (stream, values) = match data {
            Data::Extreme { .. } => match Extremes::of(case, data) {
                Some(extremes) => return extremes.dataset(case, data),
                // Only a journal that was edited names a set that its case lacks.
                None => return Self::new(case, Data::typical(case)),
            },
            Data::Real { draw } => (u64::from(draw) << 32, [real_values(case, terms); 2]),
            // A scale brings the sums of full-sized operands back into the result's range.
            Data::Wide if case.fusion.scale => (1, [amplitude_for(case, terms, f64::MAX); 2]),
            Data::Wide => (1, [amplitude_for(case, terms, 256.0); 2]),
            Data::Dense { draw } => (2 + 2 * u64::from(draw), [dense_values(case, terms); 2]),
            Data::Thin { round, part } => {
                let products = thin_products(case);
                in_whole_round = terms.min(products as f64);
                terms = terms.min(products.div_ceil(part.of.into()) as f64);
                let walk = Walk::new(case, products, round, part);
                (3 + 2 * u64::from(round), [Values::integers(1), Values::Thin(walk)])
            }
        };
        let key = |tensor: u64| mix(mix(case.seed, stream), tensor);
        let roles = case.direction.operands();
        let prior = if data.is_real() { values[0] } else { integer_prior(case) };
        let plain = Self {
            data,
            operands: [0, 1].map(|n| Pattern { key: key(roles[n] as u64), values: values[n] }),
            prior: (case.beta.0 != 0.0).then(|| Pattern { key: key(3), values: prior }),
            terms,
            fused: None,
        };
        if case.is_fused() {
            fused_data::complete(case, plain, in_whole_round, side)
        } else {
            plain
        }
    }

    /// What each tensor that is only read holds.
    pub(crate) fn inputs(&self, case: &Case) -> impl Iterator<Item = (TensorName, Pattern)> {
        let fused = self.fused;
        let further = case.fused_tensors().filter_map(move |tensor| {
            let pattern = match tensor.name {
                TensorName::Scale => fused?.scale,
                TensorName::Bias => fused?.bias,
                _ => fused?.z,
            };
            Some((tensor.name, pattern?))
        });
        zip(case.direction.operands().map(TensorName::from), self.operands).chain(further)
    }

    /// The type that holds its reference: f32 does for integers, and for the extremes of narrower types.
    pub(crate) fn reference_type(&self, case: &Case) -> DataType {
        let is_wide =
            self.data.pass() == Pass::Extreme && case.operand_types().contains(&DataType::F64);
        if is_wide || self.data.is_real() { DataType::F64 } else { DataType::F32 }
    }

    /// Whether it is meant to lie where the activation is flat, so that its blind elements need no
    /// other data.
    pub fn is_clipped(&self) -> bool {
        self.fused.is_some_and(|fused| fused.side == Side::Clipped)
    }

    /// The most that alpha and a scale multiply a sum by.
    pub(super) fn factor(&self, case: &Case) -> f64 {
        let scale = self.fused.and_then(|fused| fused.scale);
        case.alpha.0.abs() * scale.map_or(1.0, |scale| scale.values.largest())
    }

    /// The root mean square of a sum that has the most products.
    pub(super) fn typical_sum(&self) -> f64 {
        let [a, b] = self.operands.map(|operand| operand.values.mean());
        self.spread().hypot(self.terms * a * b)
    }

    /// The root of the expected sum of squared products, in a result that has the most.
    pub(super) fn spread(&self) -> f64 {
        self.terms.sqrt() * self.operands[0].values.rms() * self.operands[1].values.rms()
    }

    /// A magnitude that no sum of products passes.
    pub(super) fn reach(&self) -> f64 {
        reach(self.terms, &self.operands[0].values, &self.operands[1].values)
    }

    /// The largest magnitude that beta brings in, or z and the bias.
    pub(super) fn prior_reach(&self, case: &Case) -> f64 {
        let largest = |pattern: Option<Pattern>| pattern.map_or(0.0, |it| it.values.largest());
        match self.fused {
            None => case.beta.0.abs() * largest(self.prior),
            Some(fused) => case.fusion.residual.0.abs() * largest(fused.z) + largest(fused.bias),
        }
    }

    /// Whether a correct engine neither overflows nor underflows on this data. Alpha, beta and the
    /// types that the operands' data does not depend on can prevent that.
    pub fn fits(&self, case: &Case) -> bool {
        if self.data.pass() == Pass::Extreme {
            return true;
        }
        let alpha = self.factor(case);
        let holds = |kind: DataType, small: f64, large: f64| {
            kind.is_integer() || (small >= kind.smallest_normal() && large <= kind.largest() / 4.0)
        };
        let gain = self.fused.map_or(1.0, |fused| fused.gain);
        let typical = if self.data.is_real() { self.spread() } else { gain };
        let steepest = case.fusion.activation.steepest().max(1.0);
        let blended = steepest * (alpha * self.reach() + self.prior_reach(case));
        let least = if alpha == 0.0 { 1.0 } else { alpha * typical };
        let operand = self.operands[0].values.largest();
        let converts = case.math == Math::Convert && case.input.data_type == DataType::F32;
        holds(case.compute, typical.min(least), self.reach().max(blended))
            && holds(case.result_type(), least, blended.max(self.reach()))
            && (!converts || holds(DataType::F16, operand / 64.0, operand * 64.0))
    }
}

fn reach(terms: f64, a: &Values, b: &Values) -> f64 {
    let likely =
        terms * (a.mean() * b.mean()).abs() + DEVIATIONS * terms.sqrt() * a.rms() * b.rms();
    likely.min(terms * a.largest() * b.largest())
}

/// Twos as well as ones, while the operands' own types hold every partial sum with a bit to spare.
fn dense_values(case: &Case, terms: f64) -> Values {
    if case.compute.is_integer() && case.result_type() == DataType::I8 {
        return amplitude_for(case, terms, if case.fusion.scale { 16.0 } else { 32.0 });
    }
    let [a, b] = case.operand_types().map(DataType::exact_limit);
    let twos = Values::integers(2);
    if reach(terms, &twos, &twos) <= a.min(b) / 2.0 { twos } else { Values::integers(1) }
}

/// The largest i8 data whose sums f32 holds exactly, and which gives an i8 result a standard
/// deviation of at most `deviation`.
fn amplitude_for(case: &Case, terms: f64, deviation: f64) -> Values {
    let suits = |values: &Values| {
        let spread = case.alpha.0.abs() * terms.sqrt() * values.rms().powi(2);
        reach(terms, values, values) <= DataType::F32.exact_limit()
            && (case.result_type() != DataType::I8 || spread <= deviation)
    };
    (1..=127).rev().map(Values::integers).find(suits).unwrap_or(Values::integers(1))
}

/// Scaled so that beta's share of a result is a few of alpha's units: visible, and hiding nothing.
fn integer_prior(case: &Case) -> Values {
    let kind = case.result_type();
    if kind.is_integer() {
        return Values::integers((16.0 / case.beta.0.abs()).clamp(1.0, 127.0) as u32);
    }
    let unit = if case.alpha.0 == 0.0 { 1.0 } else { case.alpha.0 };
    let wanted = (unit / case.beta.0).abs().clamp(kind.smallest_normal(), kind.largest() / 8.0);
    Values::Integers { amplitude: 2, scale: 2f64.powi(wanted.log2().ceil() as i32) }
}

/// The case's interval, scaled by a power of two only where the operands' types need it.
fn real_values(case: &Case, terms: f64) -> Values {
    let (least_value, largest_sum) = match case.operand_types() {
        types if types.contains(&DataType::F16) => (2f64.powi(-4), 2f64.powi(11)),
        [DataType::F64, DataType::F64] => (2f64.powi(-200), 2f64.powi(400)),
        _ => (2f64.powi(-30), 2f64.powi(60)),
    };
    let [mut low, mut high] = case.values.map(|end| end.0);
    while low.abs().max(high.abs()) < least_value {
        (low, high) = (low * 2.0, high * 2.0);
    }
    loop {
        let values = Values::Real { low, width: high - low };
        if reach(terms, &values, &values) <= largest_sum {
            return values;
        }
        (low, high) = (low / 2.0, high / 2.0);
    }
}
