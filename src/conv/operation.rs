//! What a graph engine's number is relative to.

use std::fmt;

use super::{Case, Direction, fusion::Function};

/// Each operation numbers its engines by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Operation {
    graph: GraphKind,
    direction: Direction,
}

/// The patterns that cuDNN sorts a graph into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum GraphKind {
    Plain,
    /// Forward, with a bias, no scale, and an activation that the legacy descriptors have.
    BiasActivation,
    /// Any other fused steps, for which kernels are compiled at run time.
    Generic,
}

impl Operation {
    pub fn of(case: &Case) -> Self {
        let (fusion, direction) = (case.fusion, case.direction);
        let graph = match fusion.activation.function {
            _ if !case.is_fused() => GraphKind::Plain,
            _ if direction != Direction::Fwd || fusion.scale || !fusion.bias => GraphKind::Generic,
            Function::LeakyRelu | Function::Gelu | Function::Silu => GraphKind::Generic,
            _ => GraphKind::BiasActivation,
        };
        Self { graph, direction }
    }

    /// Whether the case's graph is of the same kind, in whichever direction.
    pub fn has_graph_of(self, case: &Case) -> bool {
        self.graph == Self::of(case).graph
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let graph = match self.graph {
            GraphKind::Plain => "",
            GraphKind::BiasActivation => "fused ",
            GraphKind::Generic => "generic fused ",
        };
        write!(f, "{graph}{}", self.direction)
    }
}
