//! Numbers with either decimal mark and with groups of thousands, and codes that only look like them.

use std::net::Ipv4Addr;

use crate::config::DecimalMark;

const GROUP_MARKS: [char; 7] = [',', '.', ' ', '\u{a0}', '\u{202f}', '\'', '’'];
/// With a plus in front or spaces within, so many digits are a telephone's.
const TELEPHONE_DIGITS: usize = 9;
/// A DOUBLE and a DECIMAL both hold any number of this length.
const SHORT: usize = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    Number,
    /// Such as `007`, `12E3` or twenty digits. As a number it would not read the same.
    Code,
}

/// The lengths of a short number that is written as a program would: of its whole part, of its fraction, and of
/// that without the zeros at its end.
#[inline]
pub fn plain_lengths(text: &str) -> Option<[usize; 3]> {
    let bytes = text.strip_prefix('-').unwrap_or(text).as_bytes();
    let whole = bytes.iter().take_while(|byte| byte.is_ascii_digit()).count();
    if whole == 0 || bytes.len() > SHORT || (whole > 1 && bytes[0] == b'0') {
        return None;
    }
    match &bytes[whole..] {
        [] => Some([whole, 0, 0]),
        [b'.', fraction @ ..] if !fraction.is_empty() && fraction.iter().all(u8::is_ascii_digit) => {
            Some([whole, fraction.len(), fraction.iter().rposition(|byte| *byte != b'0').map_or(0, |at| at + 1)])
        }
        _ => None,
    }
}

/// Leaves in `plain` the number that `text` spells under this mark, with a point and no groups.
pub fn read(text: &str, mark: DecimalMark, plain: &mut String) -> Option<Look> {
    let (text, mark) = (text.trim(), mark.character());
    // Accounts write (1.50) and 1.50-. Without any mark those may be a footnote and a code.
    let of_accounts = text.strip_prefix('(').and_then(|text| text.strip_suffix(')')).or(text.strip_suffix('-'));
    let negative = text.strip_prefix(['-', '−']).or(of_accounts.filter(|text| text.contains(['.', ','])));
    let unsigned = negative.or(text.strip_prefix('+')).unwrap_or(text);
    if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == mark) {
        return None;
    }
    let (mantissa, exponent) = split(unsigned, &['e', 'E']);
    let (whole, fraction) = split(mantissa, &[mark]);
    if !fraction.is_none_or(is_digits)
        || exponent.is_some_and(|exponent| exponent.len() > 4 || exponent.parse::<i16>().is_err())
    {
        return None;
    }
    plain.clear();
    plain.extend(negative.map(|_| '-'));
    let digits = push_whole(if whole.is_empty() && fraction.is_some() { "0" } else { whole }, plain)?;
    let is_code = (digits > 1 && whole.starts_with('0'))
        || match (fraction, exponent) {
            (Some(_), _) => false,
            (None, Some(exponent)) => is_digits(exponent),
            (None, None) => {
                plain.parse::<i64>().is_err()
                    || (digits >= TELEPHONE_DIGITS && (text.starts_with('+') || whole.contains(' ')))
                    || (digits >= TELEPHONE_DIGITS && whole.parse::<Ipv4Addr>().is_ok())
            }
        };
    plain.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
    plain.extend(exponent.into_iter().flat_map(|exponent| ["e", exponent]));
    Some(if is_code { Look::Code } else { Look::Number })
}

fn split<'a>(text: &'a str, marks: &[char]) -> (&'a str, Option<&'a str>) {
    text.split_once(marks).map_or((text, None), |(before, after)| (before, Some(after)))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Gives the number of digits.
fn push_whole(whole: &str, plain: &mut String) -> Option<usize> {
    let Some(mark) = whole.chars().find(|c| !c.is_ascii_digit()) else {
        plain.push_str(whole);
        return Some(whole.len()).filter(|digits| *digits > 0);
    };
    let before = plain.len();
    for (at, group) in whole.split(mark).enumerate() {
        let fits = if at == 0 { group.len() <= 3 && !group.starts_with('0') } else { group.len() == 3 };
        if !(fits && is_digits(group) && GROUP_MARKS.contains(&mark)) {
            return None;
        }
        plain.push_str(group);
    }
    Some(plain.len() - before)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_a_number_a_code_or_neither_under_each_mark() {
        let reading = |text, mark| {
            let mut plain = String::new();
            read(text, mark, &mut plain)
                .map_or("-".into(), |look| if look == Look::Code { "code".into() } else { plain })
        };
        for (text, both) in [
            ("1,234", "1234 1.234"),
            ("0,234", "- 0.234"),
            ("1.234,5", "- 1234.5"),
            ("−1 234.50", "-1234.50 -"),
            ("1'234'567", "1234567 1234567"),
            ("(1.50)", "-1.50 -"),
            ("1,50-", "- -1.50"),
            (" .5 ", "0.5 -"),
            ("1e-05", "1e-05 1e-05"),
            ("(1)", "- -"),
            ("1.", "- -"),
            ("12,34,56", "- -"),
            ("1,234.567,8", "- -"),
            ("007", "code code"),
            ("12E3", "code code"),
            ("+5511987654321", "code code"),
            ("912 345 678", "code code"),
            ("192.168.100.200", "- code"),
            ("9223372036854775808", "code code"),
        ] {
            assert_eq!(
                [DecimalMark::Point, DecimalMark::Comma].map(|mark| reading(text, mark)).join(" "),
                both,
                "{text}"
            );
        }
    }
}
