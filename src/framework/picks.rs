//! How each framework goes through what cuDNN offers.

use super::{
    Framework, Platform,
    errata::{ErrataFile, pytorch_blocks},
};
use crate::{
    conv::{Algo, Case, Pick},
    oracle::Note,
    outcome::Heuristic,
};

/// What a framework knows of an engine before it plans it.
pub(crate) struct Listed<'a> {
    pub algo: &'a Algo,
    pub ranks: &'a [(Heuristic, u32)],
    pub is_fallback: bool,
    pub notes: &'a [Note],
}

/// The heuristics that it asks, in its order.
pub(crate) fn lists(pick: Pick) -> &'static [Heuristic] {
    match pick {
        Pick::PyTorch | Pick::PyTorchBenchmark => &[Heuristic::ModeA],
        Pick::Xla => &[Heuristic::ModeB, Heuristic::ModeA],
        Pick::OnnxRuntime => &[Heuristic::ModeB],
    }
}

/// Each offer's place among those that the framework would try.
pub(crate) fn places(
    pick: Pick,
    offers: &[Listed<'_>],
    (case, on): (&Case, Platform),
    errata: Option<&ErrataFile>,
) -> Vec<Option<u32>> {
    let framework = Framework::from(pick);
    let is_passed_over = |offer: &Listed<'_>| match *offer.algo {
        Algo::Engine { index, .. } if framework != Framework::OnnxRuntime => {
            offer.notes.contains(&Note::DownConvertsInputs)
                || errata.is_some_and(|file| file.blocks(case, offer.algo, on))
                || framework == Framework::PyTorch
                    && pytorch_blocks(case, index, on, errata.is_some())
        }
        _ => false,
    };
    let place = |offer: &Listed<'_>| {
        // The CPU device has only the legacy list.
        let is_asked = |list| list == Heuristic::Legacy || lists(pick).contains(&list);
        let ranks = offer.ranks.iter().filter(|&&(list, _)| is_asked(list));
        ranks.map(|&(_, rank)| rank).min().filter(|_| !is_passed_over(offer))
    };
    // XLA turns to the fallback list only where the heuristics have nothing.
    let spurns_fallback =
        pick == Pick::Xla && offers.iter().any(|it| !it.is_fallback && place(it).is_some());
    offers
        .iter()
        .map(|offer| place(offer).filter(|_| !(spurns_fallback && offer.is_fallback)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compiler::parse_case;

    #[test]
    fn a_pick_passes_over_what_its_framework_filters_blocks_or_is_told_to_block() {
        use Heuristic::{ModeA, ModeB};
        let algos =
            ["1", "23,k2=1", "7,k2=4", "8", "0"].map(|it| format!("engine({it})").parse().unwrap());
        let offer = |at: usize, ranks, notes| Listed {
            algo: &algos[at],
            ranks,
            is_fallback: at == 4,
            notes,
        };
        let offers = [
            offer(0, &[(ModeA, 0), (ModeB, 0)][..], &[Note::DownConvertsInputs][..]),
            offer(1, &[(ModeA, 1)], &[]),
            offer(2, &[(ModeA, 2)], &[]),
            offer(3, &[(ModeB, 1)], &[]),
            offer(4, &[(ModeA, 3)], &[]),
        ];
        let case = parse_case("dir=dgrad input=1x8x4x4x4 filter=8x8x1x1x1").unwrap().case;
        let on = Platform { cudnn: "9.19.0".parse().ok(), sm: Some(90) };
        let file = |knob| {
            let rule = format!(
                r#"{{"operation": "ConvBwdData", "engine": 7, "knob": ["{knob}"], "cudnn_version_end": -1}}"#
            );
            serde_json::from_str::<ErrataFile>(&format!(r#"{{"version": 1, "rules": [{rule}]}}"#))
                .ok()
        };
        for (pick, errata, tried) in [
            (Pick::PyTorch, None, vec![2, 4]),
            (Pick::PyTorch, file("k2=4"), vec![1, 4]),
            (Pick::PyTorch, file("k2=5"), vec![1, 2, 4]),
            (Pick::PyTorch, Some(ErrataFile::new([].into_iter(), on.cudnn)), vec![2, 4]),
            (Pick::Xla, None, vec![1, 2, 3]),
            (Pick::OnnxRuntime, file("k2=4"), vec![0, 3]),
        ] {
            let places = places(pick, &offers, (&case, on), errata.as_ref());
            assert_eq!(Vec::from_iter((0..5).filter(|&at| places[at].is_some())), tried, "{pick}");
        }
    }
}
