//! A tool's commands in what people paste: behind prompts and variables, in backticks, and among output.

pub(super) struct Command<'a> {
    pub line: usize,
    /// Those after the program's name, or else all, up to a pipe or a redirection. A backslash that
    /// joined two lines is a word.
    pub words: Vec<&'a str>,
    pub names_program: bool,
}

/// The commands of a text, whether or not they have one of these names, which are in lower case.
pub(super) fn commands<'a>(text: &'a str, names: &[&str]) -> Vec<Command<'a>> {
    let (mut lines, mut commands) = (text.lines().zip(1..), Vec::new());
    while let Some((first, line)) = lines.next() {
        let mut all = words(first);
        while all.last() == Some(&"\\")
            && let Some((next, _)) = lines.next()
        {
            all.extend(words(next));
        }
        for words in
            all.split(|word| ["&&", "||", ";", "`"].contains(word)).filter(|it| !it.is_empty())
        {
            let start = (1..words.len())
                .find(|&at| is_program(words[at - 1], names) && are_arguments(&words[at..]));
            let is_for_the_shell =
                |word: &str| word.starts_with(['|', '>', '&']) || word.starts_with("2>");
            let own = words[start.unwrap_or(0)..]
                .iter()
                .copied()
                .take_while(|word| !is_for_the_shell(word));
            commands.push(Command { line, words: own.collect(), names_program: start.is_some() });
        }
    }
    commands
}

/// Whether a line runs the program.
pub(super) fn runs(line: &str, names: &[&str]) -> bool {
    commands(line, names).iter().any(|command| command.names_program)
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
