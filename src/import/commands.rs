//! A tool's commands in what people paste: behind prompts and variables, in backticks, and among output.

/// Words that may stand before arguments, where the program is not named.
const MOST_BEFORE: usize = 32;

pub(super) struct Command<'a> {
    pub line: usize,
    /// Its arguments, or else all its words, up to a pipe or a redirection. A backslash that joined two
    /// lines is a word.
    pub words: Vec<&'a str>,
    /// Whether something stood before the arguments: the program's name, a variable or a label.
    pub runs_program: bool,
}

/// What a program's commands are known by.
pub(super) struct Tool {
    /// In lower case.
    pub names: &'static [&'static str],
    /// Whether these words can only be its arguments, whatever stands before them.
    pub takes: fn(&[&str]) -> bool,
}

/// The commands of a text, be they this tool's or not.
pub(super) fn commands<'a>(text: &'a str, tool: &Tool) -> Vec<Command<'a>> {
    let (mut lines, mut commands) = (text.lines().zip(1..), Vec::new());
    while let Some((first, line)) = lines.next() {
        let mut all = words(first);
        while all.last() == Some(&"\\")
            && let Some((next, _)) = lines.next()
        {
            // A shell's prompt for the rest of a command, or Markdown's mark of a quotation.
            all.extend(words(next).into_iter().skip_while(|word| *word == ">"));
        }
        for words in
            all.split(|word| ["&&", "||", ";", "`"].contains(word)).filter(|it| !it.is_empty())
        {
            let from = |at: usize| until_the_shell(&words[at..]);
            let named = (1..words.len())
                .find(|&at| is_program(words[at - 1], tool.names) && are_arguments(&words[at..]));
            let start = named
                .or_else(|| (0..words.len().min(MOST_BEFORE)).find(|&at| (tool.takes)(from(at))))
                .unwrap_or(0);
            commands.push(Command { line, words: from(start).to_vec(), runs_program: start > 0 });
        }
    }
    commands
}

/// Whether a line runs the program.
pub(super) fn runs(line: &str, tool: &Tool) -> bool {
    commands(line, tool).iter().any(|command| command.runs_program)
}

fn until_the_shell<'w, 'a>(words: &'w [&'a str]) -> &'w [&'a str] {
    let is_for_the_shell =
        |word: &&str| word.starts_with(['|', '>', '&']) || word.starts_with("2>");
    words.split(is_for_the_shell).next().unwrap_or_default()
}

/// A path or a variable may stand for it, and a label may end in a colon.
fn is_program(word: &str, names: &[&str]) -> bool {
    let word = word.trim_end_matches([':', '}', '"']).trim_end_matches(".exe").to_ascii_lowercase();
    names.iter().any(|name| word.ends_with(name))
}

/// In prose, the name is followed neither by a flag nor by a word with several numbers.
fn are_arguments(words: &[&str]) -> bool {
    let is_flag = |word: &&str| word.len() > 1 && word.starts_with('-') || *word == "\\";
    words.iter().take(2).any(is_flag)
        || words[0].split(char::is_alphabetic).filter(|it| it.parse::<u64>().is_ok()).count() > 2
}

/// The words before a comment, without a shell's quotes around them. `-#` is a flag.
fn words(line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for (position, part) in line.split('`').enumerate() {
        words.extend((position > 0).then_some("`"));
        for word in part.split_whitespace() {
            if word.starts_with('#') {
                return words;
            }
            let (start, end) = word.split_at(word.strip_suffix([';', '\\']).unwrap_or(word).len());
            let bare = ['"', '\'']
                .iter()
                .find_map(|&quote| start.strip_prefix(quote)?.strip_suffix(quote));
            words.extend([bare.unwrap_or(start), end].into_iter().filter(|word| !word.is_empty()));
        }
    }
    words
}
