//! The `ConvolutionParams` block that PyTorch prints when cuDNN fails, or else the script before it.

mod script;

use std::collections::HashMap;

use super::{
    findings::{Refusal, cited},
    sheet::{Found, Sheet},
    tensors::{self, Descriptors},
};
use crate::conv::{Case, CaseDraft, DataType, Direction, Keyword, Layout, Math, Role, Storage};

const START: &str = "ConvolutionParams";
const LISTS: [&str; 5] = ["padding", "stride", "dilation", "dimA", "strideA"];
const SINGLES: [&str; 7] =
    ["data_type", "groups", "deterministic", "allow_tf32", "type", "nbDims", "tensor_format"];

const DETERMINISM: &str =
    "`deterministic = true` is dropped: engines that PyTorch would then pass over are checked too";

pub(super) fn marks(line: &str) -> bool {
    line.contains(START) && starts_block(&words(line)) || script::marks(line)
}

pub(super) fn is_mentioned(text: &str) -> bool {
    text.contains(START) && text.contains("dimA") || text.lines().any(script::marks)
}

pub(super) fn read(text: &str, sheet: &mut Sheet) {
    // Structured logs hold the whole message on one line, with its line ends spelled out.
    let lines = text.lines().zip(1..);
    let lines = lines.flat_map(|(line, number)| line.split("\\n").map(move |part| (part, number)));
    let count = |is: fn(&str) -> bool| lines.clone().filter(|(line, _)| is(line)).count();
    let blocks = count(|line| line.contains(START) && starts_block(&words(line)));
    // A whole block has the sizes of three tensors, and one that is cut says less than the script before it.
    if blocks == 0 || (count(script::marks) >= blocks && text.matches("dimA").count() < 3 * blocks)
    {
        return script::read(lines, sheet);
    }
    let mut open: Option<Block<'_>> = None;
    for (line, number) in lines {
        if sheet.is_stopped() {
            return;
        }
        let words = words(line);
        if starts_block(&words) {
            let block = Block { line: number, ..Block::default() };
            open.replace(block).inspect(|finished| finished.add_to(sheet));
        }
        if let Some(block) = &mut open
            && let Err(refusal) = block.take(&words)
        {
            sheet.refuse(sheet.at(number), refusal);
            open = None;
        }
    }
    open.inspect(|finished| finished.add_to(sheet));
}

fn words(line: &str) -> Vec<&str> {
    let separates = |c: char| c.is_whitespace() || ",[]\"'".contains(c);
    line.split(separates).filter(|word| !word.is_empty()).collect()
}

/// The mark ends its line, unless the line ends were lost. Elsewhere it is part of a C++ name.
fn starts_block(words: &[&str]) -> bool {
    let rest = words.iter().rposition(|word| word.ends_with(START)).map(|at| &words[at + 1..]);
    matches!(rest, Some([] | ["memory_format" | "data_type", "=", ..]))
}

/// What has been read of one message.
#[derive(Default)]
struct Block<'a> {
    line: usize,
    /// The descriptor whose fields come next.
    section: Option<Role>,
    fields: HashMap<(Option<Role>, &'a str), Vec<&'a str>>,
    addresses: HashMap<Role, u64>,
    algorithm: Option<(Direction, &'a str)>,
}

impl<'a> Block<'a> {
    /// Takes the fields in a line's words, whatever a logger has put before them.
    fn take(&mut self, words: &[&'a str]) -> Result<(), Refusal> {
        for at in 0..words.len() {
            // What follows the last descriptor may be anything, such as the next traceback.
            let described = self.fields.contains_key(&(Some(Role::Filter), "dimA"));
            match words[at..] {
                [name, "TensorDescriptor" | "FilterDescriptor", ..] => self.section = role(name),
                [key, "=", ref rest @ ..] if !described => self.set(key, rest)?,
                ["Forward", "algorithm:", number, ..] => self.name(Direction::Fwd, number),
                ["data", "algorithm:", number, ..] => self.name(Direction::Dgrad, number),
                ["filter", "algorithm:", number, ..] => self.name(Direction::Wgrad, number),
                [name, address, ..] => {
                    let digits = address.strip_prefix("0x");
                    let address = digits.and_then(|digits| u64::from_str_radix(digits, 16).ok());
                    self.addresses.extend(role(name).zip(address));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn name(&mut self, direction: Direction, number: &'a str) {
        self.algorithm.get_or_insert((direction, number));
    }

    fn set(&mut self, key: &'a str, rest: &[&'a str]) -> Result<(), Refusal> {
        let is_number = |word: &&str| word.starts_with(|c: char| c.is_ascii_digit() || c == '-');
        let values = if LISTS.contains(&key) {
            rest.iter().copied().take_while(is_number).collect()
        } else if SINGLES.contains(&key) {
            rest.iter().copied().take(1).collect()
        } else {
            return Ok(());
        };
        match self.fields.insert((self.section, key), values) {
            None => Ok(()),
            Some(_) => Err(Refusal::Damaged(format!(
                "`{key}` comes twice: keep the lines of one process if several wrote at once"
            ))),
        }
    }

    fn word(&self, section: Option<Role>, key: &'a str) -> Option<&'a str> {
        self.fields.get(&(section, key))?.first().copied()
    }

    fn numbers(&self, section: Option<Role>, key: &'a str) -> Result<Vec<i128>, Refusal> {
        let words = self.fields.get(&(section, key)).filter(|words| !words.is_empty());
        let words = words.ok_or_else(|| missing(section, key))?;
        words.iter().map(|word| tensors::integer(&cited(key), word)).collect()
    }

    fn sizes(&self, role: Role) -> Result<Vec<i128>, Refusal> {
        let sizes = self.numbers(Some(role), "dimA")?;
        match self.word(Some(role), "nbDims") {
            Some(rank) if rank != sizes.len().to_string() => Err(Refusal::Damaged(format!(
                "the {role}'s `nbDims` is {}, but its `dimA` has {} sizes",
                cited(rank),
                sizes.len()
            ))),
            _ => Ok(sizes),
        }
    }

    fn case(&self) -> Result<Case, Refusal> {
        let (input, output) = (self.sizes(Role::Input)?, self.sizes(Role::Output)?);
        let per_axis = |key| {
            let list = self.numbers(None, key)?;
            if list.len() + 2 < input.len() { Err(missing(None, key)) } else { Ok(list) }
        };
        let descriptors = Descriptors {
            input: &input,
            filter: &self.sizes(Role::Filter)?,
            pad: &per_axis("padding")?,
            stride: &per_axis("stride")?,
            dilation: &per_axis("dilation")?,
            groups: self.numbers(None, "groups")?[0],
        };
        let layout = match self.word(Some(Role::Filter), "tensor_format") {
            None | Some("CUDNN_TENSOR_NCHW") => Layout::Nchw,
            Some("CUDNN_TENSOR_NHWC") => Layout::Nhwc,
            Some(other) => return Err(tensors::unknown_layout(other)),
        };
        let geometry = descriptors.geometry()?;
        let mut draft = CaseDraft::new(Direction::Fwd, geometry, DataType::F32, layout);
        for &role in Role::ALL {
            let name = self.word(Some(role), "type").or(self.word(None, "data_type"));
            let name = name.ok_or_else(|| missing(Some(role), "type"))?;
            draft.storage_mut(role).data_type = tensors::cudnn_type(name)?;
            if role != Role::Filter {
                tensors::set_strides(&mut draft, role, &self.numbers(Some(role), "strideA")?)?;
            }
        }
        draft.compute = draft.input.data_type.default_compute();
        draft.math = match (draft.input.data_type, self.word(None, "allow_tf32")) {
            (DataType::F32, Some("false" | "0")) => Math::Fma,
            _ => Math::Default,
        };
        let case = Case::new(draft)?;
        tensors::check_output(&case, &output)?;
        Ok(case)
    }

    fn add_to(&self, sheet: &mut Sheet) {
        let case = match self.case() {
            Ok(case) => case,
            Err(refusal) => return sheet.refuse(sheet.at(self.line), refusal),
        };
        for &role in Role::ALL {
            let bytes = self.addresses.get(&role).map_or(0, |address| address % Storage::ALIGNMENT);
            if bytes != 0 {
                let offset = bytes / case.storage(role).data_type.size();
                let cause = format!(
                    "the {role} lay {bytes} bytes past an aligned address: \
                     `{role}.offset = {offset}` would reproduce that"
                );
                sheet.changed(sheet.at(self.line), &cause);
            }
        }
        if matches!(self.word(None, "deterministic"), Some("true" | "1")) {
            sheet.changed(sheet.at(self.line), DETERMINISM);
        }
        let mut found = Found::new(case, Direction::ALL.to_vec());
        if let Some((direction, number)) = self.algorithm {
            found.directions = vec![direction];
            let number = number.parse::<u8>().ok();
            found.comment = number.map(|number| format!("PyTorch had chosen algorithm {number}."));
        }
        sheet.add_once(self.line, &found);
    }
}

fn role(label: &str) -> Option<Role> {
    match label {
        "input:" => Some(Role::Input),
        "output:" => Some(Role::Output),
        "weight:" => Some(Role::Filter),
        _ => None,
    }
}

fn missing(section: Option<Role>, key: &str) -> Refusal {
    let owner = match section {
        Some(Role::Filter) => "the weight's ".to_owned(),
        Some(role) => format!("the {role}'s "),
        None => String::new(),
    };
    Refusal::Damaged(format!("this message is cut short: {owner}`{key}` is missing or incomplete"))
}
