//! The legacy algorithms of each direction, and what is known of algorithms and engines
//! besides what they say.

use itertools::Itertools;

use super::api::{Code, Performance};
use crate::{
    conv::{Direction, NamedAlgo},
    oracle::Note,
};

/// A legacy algorithm of one direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Algorithm {
    pub name: NamedAlgo,
    /// Its value in the direction's enumeration.
    pub code: Code,
}

impl Algorithm {
    pub fn all(direction: Direction) -> impl Iterator<Item = Self> {
        use NamedAlgo::*;
        let in_order_of_code: &[NamedAlgo] = match direction {
            Direction::Fwd => &[
                ImplicitGemm,
                ImplicitPrecompGemm,
                Gemm,
                Direct,
                Fft,
                FftTiling,
                Winograd,
                WinogradNonfused,
            ],
            Direction::Dgrad => &[Algo0, Algo1, Fft, FftTiling, Winograd, WinogradNonfused],
            Direction::Wgrad => &[Algo0, Algo1, Fft, Algo3, Winograd, WinogradNonfused, FftTiling],
        };
        (0..).zip(in_order_of_code).map(|(code, &name)| Self { name, code })
    }

    /// The algorithms of one of cuDNN's lists, each at its first place.
    pub(super) fn each_once(direction: Direction, list: &[Performance]) -> Vec<Self> {
        let known = |code| Self::all(direction).find(|own| own.code == code);
        list.iter().map(|entry| entry.algorithm).unique().filter_map(known).collect()
    }

    pub fn note(self) -> Option<Note> {
        match self.name {
            NamedAlgo::Fft | NamedAlgo::FftTiling => Some(Note::Fft),
            NamedAlgo::Winograd | NamedAlgo::WinogradNonfused => Some(Note::Winograd),
            // They sum with atomic additions.
            NamedAlgo::Algo0 | NamedAlgo::Algo3 => Some(Note::Nondeterministic),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use cudarc::cudnn::sys::{
        cudnnConvolutionBwdDataAlgo_t as Data, cudnnConvolutionBwdFilterAlgo_t as Filter,
        cudnnConvolutionFwdAlgo_t as Forward,
    };

    use super::Algorithm;
    use crate::conv::{Direction, NamedAlgo};

    #[test]
    fn codes_are_those_of_the_headers() {
        let code =
            |direction, name| Algorithm::all(direction).find(|a| a.name == name).unwrap().code;
        let tiling = [Direction::Fwd, Direction::Dgrad, Direction::Wgrad]
            .map(|direction| code(direction, NamedAlgo::FftTiling));
        let theirs = [
            Forward::CUDNN_CONVOLUTION_FWD_ALGO_FFT_TILING as u32,
            Data::CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT_TILING as u32,
            Filter::CUDNN_CONVOLUTION_BWD_FILTER_ALGO_FFT_TILING as u32,
        ];
        assert_eq!(tiling, theirs);
        let algo_3 = Filter::CUDNN_CONVOLUTION_BWD_FILTER_ALGO_3 as u32;
        assert_eq!(code(Direction::Wgrad, NamedAlgo::Algo3), algo_3);
    }
}
