//! What is shown beside each test.

use crate::{SHAPES, client::Client, common::Sandbox};

const VAST: &str = "input = [1..1000, 1..1000, 3..1002]  filter = [4, _, 3]";

#[test]
fn each_test_has_its_cases_its_output_and_its_time() {
    let mut client = Client::start();
    let document = client.open_new(&format!(
        "{SHAPES}
        test one {{}}
        test half_typed {{ pad = }}
        test repeats {{ stride = 1 | 2 | 2  dir = fwd | wgrad }}
        test up {{ transposed = true  filter = 4x5x2x2  stride = 2 }}"
    ));
    let expected = [
        "1 case, output 2x6x6x6, about 1s on one H100",
        "4 cases, outputs from 2x6x3x3 to 2x6x6x6, about 2s on one H100",
        "1 case, output 2x5x16x16, about 1s on one H100",
    ];
    assert_eq!(client.hints(&document), expected);
    let hover = client.ask_at("hover", &format!("test o¦ne {{ {SHAPES} }}"));
    assert_eq!(hover["contents"]["value"], expected[0]);
}

#[test]
fn the_time_is_the_one_that_check_prints() {
    let settings = format!("{SHAPES}  seed = 1..300  dir = fwd | wgrad");
    let checked = Sandbox::new().run(&["check", "-e", &settings]).exits(0).stdout;
    let mut client = Client::start();
    let document = client.open_new(&format!("test t {{ {settings} }}"));
    let (hint, time) = (&client.hints(&document)[0], checked.lines().last().unwrap());
    assert!(hint.ends_with(time), "{hint}\n{time}");
}

#[test]
fn a_first_estimate_gives_way_to_the_number_that_check_prints() {
    let sweep = "input = [1..20, 1..30, 1..9]  filter = [4, _, 3 | 5]";
    for (cover, first) in
        [("all", "about "), ("sample(3000)", "about 3000 "), ("pairs", "at least ")]
    {
        let (text, mut client) = (format!("{sweep}  cover = {cover}"), Client::start());
        let document = client.open_new(&text);
        let hint = client.hints(&document).remove(0);
        let checked = Sandbox::new().run(&["check", "-e", &text]).exits(0).stdout;
        let cases = checked.split(" in ").next().unwrap();
        // The second report may overtake the request.
        assert!(hint.starts_with(first) || hint.starts_with(cases), "{hint}");
        client.refresh();
        client.refresh();
        let hint = client.hints(&document).remove(0);
        assert!(hint.starts_with(&format!("{cases}, ")), "{hint}\n{checked}");
    }
}

#[test]
fn a_sweep_of_millions_is_estimated_and_one_past_the_limit_is_warned_of() {
    let mut client = Client::start();
    let mut document = client.open_new(&VAST.replace("3..1002", "3..5"));
    assert!(client.hints(&document)[0].starts_with("about 3000000 cases, outputs such as "));
    assert!(client.diagnostics(&document).is_empty());

    client.change(&mut document, VAST);
    assert!(client.hints(&document)[0].starts_with("about 1000000000 cases"));
    let warning = client.diagnostics(&document)[0]["message"].to_string();
    assert!(warning.contains("past the limit of 10000000 cases"), "{warning}");
}

#[test]
fn an_edit_cancels_the_counting() {
    // Without that, the edit would wait for 25 billion steps.
    let hopeless =
        |n| format!("test t{n} {{ let a = 1..1e15  where a{} < 0 }}\n", " + 1".repeat(20));
    let tests: String = (0..5000).map(hopeless).collect();
    let mut client = Client::start();
    let mut document = client.open_new(&format!("{VAST}\n{tests}"));
    assert!(client.formatting(&document).is_array());
    client.change(&mut document, &format!("{VAST}\n{}", hopeless(0)));
    assert_eq!(client.hints(&document), ["no case found so far"]);
}
