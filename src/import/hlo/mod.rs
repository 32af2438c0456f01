//! XLA's HLO: the calls of cuDNN in a compiled module, or in the lines of a log.

mod config;
mod instruction;
mod shape;

use std::collections::HashMap;

use config::Config;
use instruction::Instruction;

use super::{findings::Refusal, pasted, sheet::Sheet, tally::Tally};
use crate::conv::Algo;

const CALL: &str = " custom-call(";
const TARGET: &str = "__cudnn$";

pub(super) fn marks(line: &str) -> bool {
    line.starts_with("HloModule ") || (line.contains(CALL) && line.contains("dim_labels="))
}

pub(super) fn read(text: &str, sheet: &mut Sheet) {
    let text = pasted::unquoted(text);
    let mut tally = Tally::default();
    let mut shapes = HashMap::new();
    let mut calls: Vec<(usize, Instruction<'_>, Vec<Algo>)> = Vec::new();
    // Of the module that has not ended, its line and whether its last computation has begun.
    let mut open = None;
    let cut = || Refusal::Foreign("the rest of this module, which is cut off".into());
    for (line, number) in text.lines().zip(1..) {
        if line.starts_with("HloModule ") {
            open.replace((number, false))
                .into_iter()
                .for_each(|(start, _)| tally.refuse(start, cut()));
        } else if let Some((_, is_last)) = &mut open {
            *is_last |= line.trim_start().starts_with("ENTRY ");
            open.take_if(|(_, is_last)| *is_last && line.trim_start().starts_with('}'));
        }
        let starts: Vec<_> = line.match_indices(CALL).map(|(at, _)| at).collect();
        let ends = starts.iter().skip(1).copied().chain([line.len()]);
        let mut previous = 0;
        for (&start, end) in starts.iter().zip(ends) {
            let (before, after) = (&line[previous..start], &line[start + CALL.len()..end]);
            previous = start;
            match instruction(before, after, &shapes) {
                Some(instruction) => {
                    // With several on a line, a message's engines come before its instruction.
                    let is_last = end == line.len();
                    let named = config::engines(before);
                    let named = named.chain(config::engines(if is_last { after } else { "" }));
                    let chosen = Config::find(after).and_then(|config| config.engine());
                    calls.push((number, instruction, named.chain(chosen).collect()));
                }
                None if after.contains("window={") && !after.contains("custom_call_target=") => {
                    let cause = "this instruction is cut short, or broken over several lines";
                    tally.refuse(number, Refusal::Damaged(cause.into()));
                }
                None => {}
            }
        }
        if let Some((.., engines)) = calls.last_mut().filter(|_| line.contains("cuDNN engine eng"))
        {
            engines.extend(config::engines(line));
        }
        if line.contains(" convolution(") && line.contains("dim_labels=") {
            let cause = "this `convolution` is no call of cuDNN: give the module as it is after \
                         compiling for a GPU";
            tally.refuse(number, Refusal::Foreign(cause.into()));
        }
        // A name holds within its computation.
        if line.trim() == "}" {
            shapes.clear();
        }
        shapes.extend(definition(line));
    }
    open.into_iter().for_each(|(start, _)| tally.refuse(start, cut()));
    for (position, (line, instruction, engines)) in calls.iter().enumerate() {
        // XLA's error gives an instruction without its operands' shapes, and then with them.
        let is_repeated = calls.get(position + 1).is_some_and(|(_, next, _)| {
            (next.target, next.result, next.window())
                == (instruction.target, instruction.result, instruction.window())
                && !next.operands.contains(&None)
        });
        if !(is_repeated && instruction.operands.contains(&None)) {
            let counted = instruction
                .call()
                .and_then(|it| tally.add(*line, &it, engines.clone(), Default::default()));
            counted.unwrap_or_else(|refusal| tally.refuse(*line, refusal));
        }
    }
    tally.write_to(sheet, None);
}

/// The name and the shape in `%pad.3 = f16[2,8]{1,0} pad(...)`.
fn definition(line: &str) -> Option<(&str, &str)> {
    let (before, after) = line.split_once(" = ").filter(|(_, after)| !after.starts_with('('))?;
    Some((before.rsplit(' ').next()?.trim_start_matches('%'), shape::leading(after)?))
}

/// The call of cuDNN, if it is one, from the text on both sides of [`CALL`].
fn instruction<'a>(
    before: &'a str,
    after: &'a str,
    shapes: &HashMap<&str, &'a str>,
) -> Option<Instruction<'a>> {
    let target = after.split_once(TARGET)?.1.split(|c: char| !c.is_ascii_alphanumeric()).next()?;
    if target.starts_with("convReorder") {
        return None;
    }
    let (mut operands, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, c) in after.char_indices() {
        match c {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' if depth > 0 => depth -= 1,
            ',' | ')' if depth == 0 => {
                let operand = after[start..at].trim();
                let named = || shapes.get(operand.trim_start_matches('%')).copied();
                operands.push(shape::leading(operand).or_else(named));
                start = at + 1;
                if c == ')' {
                    break;
                }
            }
            _ => {}
        }
    }
    Some(Instruction { target, result: result(before), operands, attributes: &after[start..] })
}

/// The first shape of the tuple that `before` ends with. The second is the workspace.
fn result(before: &str) -> Option<&str> {
    let mut depth = 0;
    let start = before.rfind(|c| {
        depth += i32::from(c == ')') - i32::from(c == '(');
        depth == 0 && (c == '(' || c == ' ')
    })?;
    shape::leading(&before[start..])
}
