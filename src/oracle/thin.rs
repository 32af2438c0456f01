//! How thin a case's thin data is, and how many rounds of it run.

use super::{Part, Walk};
use crate::conv::Case;

/// The products that a result may have. With the fewest, Winograd in TF32 or f16 stays within half
/// a unit. Each is four times the last, so that an engine that rounds gets there by quarters.
pub(super) const PRODUCTS: [u64; 3] = [64, 256, 1024];
/// Rounds stop at about this many seconds of an H100 for each engine.
const SECONDS: f64 = 0.25;
const MOST_ROUNDS: f64 = 1024.0;

/// The most products in a result of a whole round: the fewest that cover the reduced axes in one
/// round, as far as every type of the case sums them exactly with a bit to spare.
pub fn thin_products(case: &Case) -> u64 {
    let [a, b] = case.operand_types();
    let limits = [a, b, case.compute, case.result_type()].map(|kind| kind.exact_limit());
    let [fewest, middle, most] = PRODUCTS;
    let covers = |&products: &u64| Walk::new(case, products, 0, Part::WHOLE).rounds_to_cover() == 1;
    if limits.iter().any(|&limit| limit < 2.0 * most as f64) {
        return fewest;
    }
    [fewest, middle].into_iter().find(covers).unwrap_or(most)
}

/// The rounds that cover the reduced axes, or that the budget allows.
pub(super) fn rounds(case: &Case) -> u32 {
    let products = thin_products(case);
    let least = (PRODUCTS[2] / products) as f64;
    let affordable = (SECONDS / case.estimated_execution()).clamp(least, MOST_ROUNDS) as u64;
    Walk::new(case, products, 0, Part::WHOLE).rounds_to_cover().min(affordable) as u32
}

#[cfg(test)]
mod tests {
    use super::{rounds, thin_products};
    use crate::conv::{Case, CaseDraft, DataType, Direction, Geometry, Layout};

    #[test]
    fn long_axes_get_more_products_only_in_types_that_hold_them() {
        let thin = |batch, kind| {
            let geometry = Geometry::new(&[batch, 1, 8], &[1, 1, 1], 1).unwrap();
            let draft = CaseDraft::new(Direction::Wgrad, geometry, kind, Layout::Nchw);
            let case = Case::new(draft).unwrap();
            (thin_products(&case), rounds(&case))
        };
        assert_eq!(thin(62, DataType::F16), (64, 1));
        assert_eq!(thin(63, DataType::F16), (256, 1));
        assert_eq!(thin(2044, DataType::F16), (1024, 2));
        assert_eq!(thin(2044, DataType::Bf16), (64, 33));
    }
}
