//! Command lines of MIOpenDriver, bare or in a script or a log.

mod flags;
mod fused;

use flags::Flags;
use itertools::Itertools;

use super::{
    commands::{Command, Tool, commands},
    findings::{Refusal, cited},
    sheet::{Found, Sheet},
    tensors::{self, Extent},
};
use crate::conv::{
    Axis, Case, CaseDraft, DataType, Direction, Keyword, Layout, Role, fusion::Fusion,
};

const TOOL: Tool = Tool { names: &["miopendriver"], takes: is_convolution };

pub(super) fn marks(line: &str) -> bool {
    commands(line, &TOOL).iter().any(|it| it.runs_program || is_convolution(&it.words))
}

pub(super) fn read(text: &str, sheet: &mut Sheet) {
    let starts_with_a_flag = |it: &Command<'_>| it.words.first().is_some_and(|word| is_flag(word));
    // Mail and web pages wrap a long line, with no backslash.
    let wrapped = commands(text, &TOOL).into_iter().coalesce(|mut command, next| {
        if !is_convolution(&command.words) || next.runs_program || !starts_with_a_flag(&next) {
            return Err((command, next));
        }
        command.words.extend(next.words);
        Ok(command)
    });
    let mut commands = wrapped.collect_vec();
    // Where the driver is run, the other lines are a shell's or its output, or only ask for its version.
    let is_run = commands.iter().any(|command| command.runs_program);
    commands.retain(|it| {
        !is_run || (it.runs_program && !starts_with_a_flag(it)) || is_convolution(&it.words)
    });
    for Command { line, mut words, .. } in commands {
        words.retain(|word| *word != "\\");
        let mut changes = Vec::new();
        match convolution(&words, &mut changes) {
            Ok(found) => {
                found.iter().for_each(|found| sheet.add_once(line, found));
                changes.iter().for_each(|change| sheet.changed(sheet.at(line), change));
            }
            Err(refusal) => sheet.refuse(sheet.at(line), refusal),
        }
        if sheet.is_stopped() {
            return;
        }
    }
}

fn is_flag(word: &str) -> bool {
    word.starts_with('-') && !word.trim_start_matches('-').is_empty()
}

fn is_convolution(words: &[&str]) -> bool {
    let has_flags = words.get(1).is_some_and(|word| is_flag(word) || *word == "\\");
    has_flags && !matches!(data_type(words[0]), Err(Refusal::OtherWork(_)))
}

fn data_type(operation: &str) -> Result<DataType, Refusal> {
    match operation.strip_prefix("conv").or(operation.strip_prefix(fused::OPERATION)) {
        Some("") => Ok(DataType::F32),
        Some("fp16") => Ok(DataType::F16),
        Some("bfp16") => Ok(DataType::Bf16),
        Some("int8") => Ok(DataType::I8),
        Some(name) if name.ends_with(|c: char| c.is_ascii_digit()) => {
            Err(tensors::unknown_type(name))
        }
        None if operation.starts_with("CAInfer") => Err(Refusal::Foreign(format!(
            "{} is not read: write it as `CBAInfer -J 5`",
            cited(operation)
        ))),
        _ => Err(Refusal::OtherWork(format!("{} is not a convolution", cited(operation)))),
    }
}

fn convolution(command: &[&str], changes: &mut Vec<String>) -> Result<Vec<Found>, Refusal> {
    let [operation, arguments @ ..] = command else {
        return Err(Refusal::Foreign("MIOpenDriver is given no operation".to_owned()));
    };
    let data_type = data_type(operation)?;
    let is_fused = operation.starts_with(fused::OPERATION);
    let flags = Flags::parse(arguments, if is_fused { &fused::FLAGS } else { &[] }, changes)?;
    let transposed = flags.choice("mode", &["conv", "trans"])? == "trans";
    let axes = axes(&flags, transposed, changes)?;

    // A transposed convolution is the data gradient of one with input and output swapped.
    let (x, y) = if transposed { ("out", "in") } else { ("in", "out") };
    let counts = [
        flags.number("batchsize")?,
        flags.number(&format!("{x}_channels"))?,
        flags.number(&format!("{y}_channels"))?,
        flags.number("group_count")?.max(1),
    ];
    let geometry = tensors::from_counts(counts, &axes)?;
    let mut draft = CaseDraft::new(Direction::Fwd, geometry, data_type, Layout::Nchw);
    for (role, side) in [(Role::Input, x), (Role::Filter, "fil"), (Role::Output, y)] {
        let name = flags.text(&format!("{side}_layout"));
        let layout = Layout::from_word(name).ok_or_else(|| tensors::unknown_layout(name))?;
        draft.storage_mut(role).layout = layout;
    }
    if data_type == DataType::I8 {
        changes.push("MIOpen's 32-bit output becomes i8, which saturates".to_owned());
    }
    changes.extend(tensors::negative_padding(&geometry));
    let plain = Case::new(draft)?;
    let direction = if transposed { Direction::Dgrad } else { Direction::Fwd };
    let (fusion, directions) = match is_fused {
        true => (fused::steps(&flags, changes)?, vec![direction]),
        false => (
            Fusion { bias: flags.number("bias")? != 0, ..Fusion::NONE },
            directions(&flags, transposed)?,
        ),
    };
    Found::split(plain.clone(), directions, CaseDraft { direction, fusion, ..plain.draft() })
}

fn directions(flags: &Flags<'_>, transposed: bool) -> Result<Vec<Direction>, Refusal> {
    let bits = flags.number("forw")?;
    if !(0..8).contains(&bits) {
        return Err(Refusal::Damaged(format!("`--forw` is {bits}, but takes 0 to 7")));
    }
    let mut by_bit = [Direction::Fwd, Direction::Dgrad, Direction::Wgrad];
    if transposed {
        by_bit.swap(0, 1);
    }
    Ok((0..3).filter(|bit| bits == 0 || bits >> bit & 1 == 1).map(|bit| by_bit[bit]).collect())
}

fn axes(
    flags: &Flags<'_>,
    transposed: bool,
    changes: &mut Vec<String>,
) -> Result<Vec<Axis>, Refusal> {
    let letters = match flags.choice("spatial_dim", &["2", "3"])? {
        "2" => &['h', 'w'][..],
        _ => &['d', 'h', 'w'],
    };
    let number = |name: &str, letter: &char| flags.number(&format!("{name}_{letter}"));
    let extent = |letter| -> Result<Extent, Refusal> {
        Ok(Extent {
            input: number("in", letter)?,
            filter: number("fil", letter)?,
            stride: number("conv_stride", letter)?,
            dilation: number("dilation", letter)?,
            pad: number("pad", letter)?,
        })
    };
    let extents = letters.iter().map(extent).collect::<Result<Vec<_>, _>>()?;
    let mut pad_mode = flags.choice("pad_mode", &["default", "same", "valid"])?;
    let dilated = extents.iter().any(|extent| extent.dilated_filter() != extent.filter);
    if pad_mode != "default" && (transposed || dilated) {
        changes.push(format!(
            "`--pad_mode {pad_mode}` is not applied to a dilated or transposed convolution"
        ));
        pad_mode = "default";
    }
    let axis = |(extent, letter): (&Extent, &char)| {
        // This also keeps the arithmetic below within range.
        let even = extent.even()?;
        let Extent { input, stride, pad, .. } = *extent;
        let spanned = |outputs: i128| (outputs - 1) * stride + extent.dilated_filter();
        match pad_mode {
            _ if transposed => {
                let size = spanned(input) - 2 * pad + number("trans_output_pad", letter)?;
                Extent { input: size, ..*extent }.reaching(input)
            }
            "same" if stride > 0 => {
                let outputs = (input + stride - 1) / stride;
                Extent { pad: (spanned(outputs) - input).max(0) / 2, ..*extent }.reaching(outputs)
            }
            "valid" => Extent { pad: 0, ..*extent }.even(),
            _ => Ok(even),
        }
    };
    extents.iter().zip(letters).map(axis).collect()
}
