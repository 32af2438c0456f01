//! Specs that must give all their cases, or an error, and never a part in silence.

use convspec::compiler::{Program, compile};

use crate::common::Sandbox;

fn count(text: &str) -> Result<usize, String> {
    compile(&Program::inline(text))
        .map(|graph| graph.cases.len())
        .map_err(|errors| errors.to_string())
}

#[test]
fn a_range_reaches_an_end_that_is_worked_out_in_real_numbers() {
    for (end, cases) in
        [("n/2.0*4", 10), ("n/2*4", 8), ("n/(2 | 2.0)*4", 10), ("n*0.5*4", 10), ("n%2.0*7", 7)]
    {
        let text = format!("let n = 3 | 5  input = [1..{end}, 1, 1]  filter = 1x1x1");
        assert_eq!(count(&text), Ok(cases), "{end}");
    }
}

#[test]
fn one_case_with_two_expectations_is_an_error_in_either_order() {
    let presets =
        "preset a { expect = pass }  preset b { expect = unsupported }  preset c { expect = pass }";
    let test = |with, cover| {
        count(&format!(
            "{presets} test t {{ with {with}  input = 1x1x1  filter = 1x1x1  cover = {cover} }}"
        ))
    };
    for cover in ["all", "sample(5)"] {
        for with in ["a | b", "b | a"] {
            assert!(test(with, cover).unwrap_err().contains("in two ways"), "{with}, {cover}");
        }
        assert_eq!(test("a | c", cover), Ok(1));
    }
}

#[test]
fn a_misspelt_word_is_found_in_a_used_file_whose_presets_may_still_name_a_users_let() {
    let sandbox = Sandbox::new();
    sandbox.write("a.conv", "use \"presets.conv\"  input = 1x1x1  filter = 1x1x1");
    sandbox.write("presets.conv", "preset p { type = f61 }");
    sandbox.run(&["check", "a.conv"]).exits(2).says("did you mean `f16`?");
    sandbox.write("presets.conv", "preset p { type = precision }");
    sandbox.run(&["check", "a.conv"]).exits(0);
}
