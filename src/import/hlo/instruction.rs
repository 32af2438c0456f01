//! One `custom-call` of cuDNN's.

use super::{config::Config, shape};
use crate::{
    conv::{DataType, Direction, Math, Mode},
    import::{
        call::{Call, Order, Steps, Tensor},
        findings::{Refusal, cited},
        graph, tensors,
    },
};

pub(super) struct Instruction<'a> {
    /// What follows `__cudnn$`.
    pub target: &'a str,
    pub result: Option<&'a str>,
    /// Their shapes, where they are known.
    pub operands: Vec<Option<&'a str>>,
    /// All after the operands.
    pub attributes: &'a str,
}

impl<'a> Instruction<'a> {
    pub fn window(&self) -> Option<&'a str> {
        self.attributes.split_once("window={")?.1.split('}').next()
    }

    pub fn call(&self) -> Result<Call, Refusal> {
        let direction = match self.target {
            "convForward" | "convBiasActivationForward" => Direction::Fwd,
            "convBackwardInput" => Direction::Dgrad,
            "convBackwardFilter" => Direction::Wgrad,
            "norm" => return Err(graph::other_work("normalisation")),
            "convForwardGraph" => return Err(Refusal::Foreign("a spec has no FP8 graphs".into())),
            target if target.starts_with("fmha") => return Err(graph::other_work("attention")),
            target => return Err(graph::other_work(&cited(target))),
        };
        let missing = |what: &str| Refusal::Damaged(format!("this instruction lacks {what}"));
        let operands =
            self.operands.iter().copied().collect::<Option<Vec<_>>>().ok_or_else(|| {
                missing(
                    "its operands' shapes, without which the convolution is not known: give the \
                 whole module, or a line in which XLA prints them",
                )
            })?;
        let result = self.result.ok_or_else(|| missing("its result's shape"))?;
        let [first, second, ref fused @ ..] = operands[..] else {
            return Err(missing("an operand"));
        };
        let [x, w, y] = match direction {
            Direction::Fwd => [first, second, result],
            Direction::Dgrad => [result, second, first],
            Direction::Wgrad => [first, result, second],
        };
        let (input, filter, output) = self.labels().ok_or_else(|| missing("`dim_labels`"))?;
        let tensors = [
            shape::tensor(x, input, ['b', 'f'])?,
            shape::tensor(w, filter, ['o', 'i'])?,
            shape::tensor(y, output, ['b', 'f'])?,
        ];
        let window = self.window().ok_or_else(|| missing("its `window`"))?;
        let window = Window { text: window, rank: tensors[0].sizes.len().saturating_sub(2) };
        if tensors[1].sizes.get(2..) != Some(&window.list("size", 0, 1)?) {
            return Err(Refusal::Damaged("the window's size is not the filter's".into()));
        } else if window.list("lhs_dilate", 0, 1)?.iter().any(|&step| step != 1) {
            return Err(Refusal::Foreign("cuDNN has no `lhs_dilate`".into()));
        }
        let mut call = Call {
            direction,
            pad: window.list("pad", 0, 0)?,
            pad_end: window.list("pad", 1, 0)?,
            stride: window.list("stride", 0, 1)?,
            dilation: window.list("rhs_dilate", 0, 1)?,
            mode: window.mode()?,
            compute: tensors[0].data_type.default_compute(),
            math: self.math(tensors[0].data_type),
            tensors,
            alpha: 1.0,
            beta: 0.0,
            steps: None,
        };
        if self.target == "convBiasActivationForward" {
            let config = Config::find(self.attributes);
            let config = config.ok_or_else(|| missing("a whole `backend_config`"))?;
            let bias = shape::data_type(fused.first().ok_or_else(|| missing("a bias"))?)?;
            let z = fused.get(1).map(|z| shape::tensor(z, output, ['b', 'f'])).transpose()?;
            call.alpha = config.number("conv_result_scale").unwrap_or(1.0);
            call.steps = Some(Steps {
                scale: None,
                residual: z.zip(config.number("side_input_scale")),
                bias: Some(Tensor::new(bias, Vec::new(), Order::Strides(Vec::new()))),
                activation: config.activation()?,
            });
        }
        Ok(call)
    }

    /// XLA forbids TF32 where an operand has the highest precision.
    fn math(&self, data_type: DataType) -> Math {
        let precisions =
            self.attributes.split_once("operand_precision={").and_then(|it| it.1.split('}').next());
        let is_highest = precisions.is_some_and(|it| it.to_lowercase().contains("highest"));
        if is_highest && data_type == DataType::F32 { Math::Fma } else { Math::Default }
    }

    /// The three parts of `dim_labels=b01f_o01i->b01f`.
    fn labels(&self) -> Option<(&'a str, &'a str, &'a str)> {
        let labels = self.attributes.split_once("dim_labels=")?.1.split([',', ' ']).next()?;
        let (input, rest) = labels.split_once('_')?;
        let (filter, output) = rest.split_once("->")?;
        Some((input, filter, output))
    }
}

/// Such as `size=3x3 stride=2x2 pad=1_1x0_1`.
struct Window<'a> {
    text: &'a str,
    rank: usize,
}

impl Window<'_> {
    /// Each axis's number, or one `part` of its pair.
    fn list(&self, key: &str, part: usize, default: i128) -> Result<Vec<i128>, Refusal> {
        let mut settings = self.text.split_whitespace().filter_map(|it| it.split_once('='));
        let Some((_, axes)) = settings.find(|(own, _)| *own == key) else {
            return Ok(vec![default; self.rank]);
        };
        let numbers = axes.split('x').map(|axis| axis.split('_').nth(part).unwrap_or_default());
        numbers.map(|number| tensors::integer(&cited(key), number)).collect()
    }

    fn mode(&self) -> Result<Mode, Refusal> {
        let reversed = self.list("rhs_reversal", 0, 0)?;
        match (reversed.contains(&0), reversed.contains(&1)) {
            (_, false) => Ok(Mode::Xcorr),
            (false, true) => Ok(Mode::Conv),
            _ => Err(Refusal::Foreign("cuDNN reverses all of a filter's axes or none".into())),
        }
    }
}
