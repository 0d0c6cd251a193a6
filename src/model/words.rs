//! Wording that messages share.

/// `48210` as `48,210`.
pub fn number(n: u64) -> String {
    let digits = n.to_string();
    let mut grouped = String::new();
    for (i, digit) in digits.chars().enumerate() {
        if i > 0 && (digits.len() - i).is_multiple_of(3) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// `1 row`, `1,200 rows`.
pub fn count(n: u64, noun: &str) -> String {
    format!("{} {noun}{}", number(n), if n == 1 { "" } else { "s" })
}

/// The first `most` items, with an ellipsis if there are more.
pub fn sample<S: AsRef<str>>(items: &[S], most: usize) -> String {
    let shown: Vec<&str> = items.iter().take(most).map(AsRef::as_ref).collect();
    format!("{}{}", shown.join(", "), if items.len() > most { ", …" } else { "" })
}

/// At most `most` characters of `text`.
pub fn excerpt(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// `text` less all from its first quotation to its last. That is where databases and APIs repeat a value.
pub fn unquoted(text: &str) -> String {
    const QUOTES: [char; 7] = ['"', '\'', '«', '»', '„', '“', '”'];
    // An apostrophe follows a letter, and opens nothing.
    let opens = |(at, quote): &(usize, &str)| *quote != "'" || !text[..*at].ends_with(char::is_alphabetic);
    let Some((start, quote)) = text.match_indices(QUOTES).find(opens) else { return text.to_owned() };
    let (before, rest) = (&text[..start], &text[start + quote.len()..]);
    // A message that was cut short may end within a value.
    let is_closed = rest.matches(quote).count() % 2 == 1;
    format!(
        "{before}(quotation left out){}",
        rest.rsplit_once(QUOTES).filter(|_| is_closed).map_or("", |(_, after)| after)
    )
}

/// The candidate that `typed` most plausibly misspells.
pub fn closest<'a>(typed: &str, candidates: &[&'a str]) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    candidates
        .iter()
        .map(|candidate| (strsim::damerau_levenshtein(&typed, &candidate.to_lowercase()), *candidate))
        .filter(|(distance, _)| *distance <= typed.chars().count().div_ceil(3))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// `text` as one word of a shell command that a message suggests.
pub fn shell_word(text: &str) -> String {
    let plain = if cfg!(windows) { r"_-./\:" } else { "_-./" };
    if !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || plain.contains(c)) {
        text.to_owned()
    } else if cfg!(windows) {
        // cmd knows no other quotes. A last backslash would escape the closing one.
        format!("\"{}{}\"", text.replace('"', "\"\""), if text.ends_with('\\') { "\\" } else { "" })
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
