//! The script that PyTorch offers with a cuDNN error. It always has one form, and no other is read.

use crate::{
    conv::{Case, CaseDraft, DataType, Direction, Keyword, Layout, Math},
    import::{
        findings::Refusal,
        sheet::{Found, Sheet},
        tensors::{self, Descriptors},
    },
};

const DATA: &str = "data = torch.randn([";
const LAYER: &str = "net = torch.nn.Conv";

pub(super) fn marks(line: &str) -> bool {
    after(line, LAYER)
        .is_some_and(|rest| ["1d(", "2d(", "3d("].iter().any(|it| rest.starts_with(it)))
        && ["kernel_size=[", "padding=[", "dilation=["].iter().all(|it| line.contains(it))
}

pub(super) fn read<'a>(lines: impl Iterator<Item = (&'a str, usize)>, sheet: &mut Sheet) {
    let (mut data, mut forbids_tf32, mut is_deterministic) = (None, false, false);
    for (line, number) in lines {
        if let Some(value) = after(line, "cudnn.allow_tf32 = ") {
            forbids_tf32 = value.starts_with("False");
        }
        is_deterministic = after(line, "cudnn.deterministic = ")
            .map_or(is_deterministic, |it| it.starts_with("True"));
        data = after(line, DATA).or(data);
        if marks(line) {
            if is_deterministic {
                sheet.changed(sheet.at(number), super::DETERMINISM);
            }
            match case(data.take(), line, forbids_tf32) {
                Ok(case) => sheet.add_once(number, &Found::new(case, Direction::ALL.to_vec())),
                Err(refusal) => sheet.refuse(sheet.at(number), refusal),
            }
        }
    }
}

fn case(data: Option<&str>, layer: &str, forbids_tf32: bool) -> Result<Case, Refusal> {
    let data = data.ok_or_else(|| lacks(DATA))?;
    let list = |key: &str| numbers(after(layer, key).ok_or_else(|| lacks(key))?);
    let (input, channels, groups) = (
        numbers(data)?,
        numbers(after(after(layer, LAYER).unwrap_or(layer), "(").unwrap_or_default())?,
        list("groups=")?,
    );
    let (&[inputs, filters], &[groups]) = (&*channels, &*groups) else {
        return Err(lacks("groups="));
    };
    let filter = [vec![filters, inputs / groups.max(1)], list("kernel_size=[")?].concat();
    let (pad, stride, dilation) = (&list("padding=[")?, &list("stride=[")?, &list("dilation=[")?);
    let geometry =
        Descriptors { input: &input, filter: &filter, pad, stride, dilation, groups }.geometry()?;
    let name = after(data, "dtype=torch.")
        .and_then(|it| it.split([',', ')']).next())
        .ok_or_else(|| lacks("dtype="))?;
    // PyTorch has a word for each of cuDNN's float types but one.
    let name = if name == "unsupported" { "bf16" } else { name };
    let data_type = DataType::from_word(name).ok_or_else(|| tensors::unknown_type(name))?;
    let layout = if data.contains("channels_last") { Layout::Nhwc } else { Layout::Nchw };
    let math = if forbids_tf32 && data_type == DataType::F32 { Math::Fma } else { Math::Default };
    Ok(Case::new(CaseDraft {
        math,
        ..CaseDraft::new(Direction::Fwd, geometry, data_type, layout)
    })?)
}

fn after<'a>(line: &'a str, start: &str) -> Option<&'a str> {
    Some(line.split_once(start)?.1)
}

/// Those at the start of a text, up to a bracket or a named argument.
fn numbers(text: &str) -> Result<Vec<i128>, Refusal> {
    let words = text
        .split([']', ')'])
        .next()
        .unwrap_or_default()
        .split(',')
        .take_while(|it| !it.contains('='));
    words.map(|word| tensors::integer("a size", word.trim())).collect()
}

fn lacks(part: &str) -> Refusal {
    Refusal::Damaged(format!(
        "this script lacks `{part}`: paste all that PyTorch printed, or run your program under `convspec verify`"
    ))
}
