//! Dates that are not in ISO text, such as `31/12/2026` and `5 Mar 2026 2:30 PM`.

use jiff::civil::{Date, Time};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const LONGEST: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    DayFirst,
    MonthFirst,
}

#[derive(Debug, PartialEq, Eq)]
pub struct WrittenDate {
    /// The day that it is under each [`Order`]. At least one is there.
    pub days: [Option<Date>; 2],
    pub time: Option<Time>,
    /// It leaves out its century, and so may not even end with its year.
    pub has_short_year: bool,
}

pub fn read(text: &str) -> Option<WrittenDate> {
    if text.len() > LONGEST {
        return None;
    }
    let (date, time) = split_time(text.trim());
    let mut parts = date.split(['/', '.', '-', ' ', ',']).filter(|part| !part.is_empty());
    let (a, b, c) = (parts.next()?, parts.next()?, parts.next()?);
    let mark = date[date.find(a)? + a.len()..].chars().next()?;
    let is_numeric =
        date.len() == a.len() + b.len() + c.len() + 2 && date.matches(mark).count() == 2 && "/.-".contains(mark);
    // 1.2.10 is a version, and 12-05-10 a bank's branch.
    let has_short_year = c.len() == 2
        && a.len() != 4
        && (!is_numeric || mark == '/' || month(b).is_some() || (mark == '.' && date.len() == 8));
    let year = |text: &str| if has_short_year { Some(2000 + i16::from(small(text)?)) } else { long_year(text) };
    let day = |year: Option<i16>, month: Option<i8>, day| Date::new(year?, month?, small(day)?).ok();
    let days = match (month(a), month(b)) {
        _ if parts.next().is_some() => return None,
        (None, None) if !is_numeric => return None,
        (None, name) if a.len() == 4 => [day(year(a), name.or(small(b)), c); 2],
        (None, None) => [day(year(c), small(b), a), day(year(c), small(a), b)],
        (None, name) => [day(year(c), name, a); 2],
        (name, _) => [day(year(c), name, b); 2],
    };
    let time = match time {
        Some(time) => Some(time_of_day(time)?),
        None => None,
    };
    (days != [None; 2]).then_some(WrittenDate { days, time, has_short_year })
}

/// What `types` needs to read a date like this one in the given order.
pub fn format_of(text: &str, order: Order) -> String {
    let (date, time) = split_time(text.trim());
    let mut numbers = if order == Order::DayFirst { ["%d", "%m"] } else { ["%m", "%d"] }.into_iter();
    let has_name = date.contains(char::is_alphabetic);
    let mut format = String::new();
    for run in date.as_bytes().chunk_by(|a, b| a.is_ascii_alphanumeric() == b.is_ascii_alphanumeric()) {
        format += match run {
            [first, ..] if !first.is_ascii_alphanumeric() => str::from_utf8(run).unwrap_or_default(),
            [first, ..] if first.is_ascii_alphabetic() => {
                if run.len() == 3 {
                    "%b"
                } else {
                    "%B"
                }
            }
            _ if run.len() == 4 => "%Y",
            _ if has_name => {
                if format.contains("%d") {
                    "%y"
                } else {
                    "%d"
                }
            }
            _ => numbers.next().unwrap_or("%y"),
        };
    }
    let Some(time) = time else { return format!("DATE {format}") };
    let seconds = if time.matches(':').count() > 1 { ":%S" } else { "" };
    match time.ends_with(['m', 'M']) {
        true => format!("TIMESTAMP {format} %I:%M{seconds} %p"),
        false => format!("TIMESTAMP {format} %H:%M{seconds}"),
    }
}

fn split_time(text: &str) -> (&str, Option<&str>) {
    match text.find(':').and_then(|colon| text[..colon].rfind(' ')) {
        Some(space) => (text[..space].trim_end_matches([' ', ',']), Some(&text[space + 1..])),
        None => (text, None),
    }
}

fn small(text: &str) -> Option<i8> {
    (text.len() <= 2 && !text.starts_with(['+', '-'])).then(|| text.parse().ok())?
}

fn long_year(text: &str) -> Option<i16> {
    text.parse().ok().filter(|year| text.len() == 4 && *year >= 1000)
}

fn month(text: &str) -> Option<i8> {
    let is_named = |name: &&str| name.eq_ignore_ascii_case(text) || name[..3].eq_ignore_ascii_case(text);
    text.starts_with(char::is_alphabetic).then(|| MONTHS.iter().position(is_named))?.map(|at| at as i8 + 1)
}

fn time_of_day(text: &str) -> Option<Time> {
    let clock = text.trim_end_matches(char::is_alphabetic);
    let (hour, rest) = clock.trim_end().split_once(':')?;
    let hour = match (small(hour)?, &text[clock.len()..]) {
        (hour, "") => hour,
        (hour @ 1..=12, "AM" | "am") => hour % 12,
        (hour @ 1..=12, "PM" | "pm") => hour % 12 + 12,
        _ => return None,
    };
    // An offset would be dropped, and a leap second changed.
    let is_plain =
        rest.bytes().all(|byte| byte.is_ascii_digit() || b":.".contains(&byte)) && rest.get(2..5) != Some(":60");
    format!("{hour:02}:{rest}").parse().ok().filter(|_| is_plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_read_in_each_order_that_fits_it() {
        let readings = |text| {
            let Some(WrittenDate { days, time, .. }) = read(text) else { return "none".to_owned() };
            let days = days.map(|day| day.map_or("-".to_owned(), |day| day.to_string())).join(" ");
            time.map_or(days.clone(), |time| format!("{days} {time}"))
        };
        for (text, expected) in [
            ("03/04/2026", "2026-04-03 2026-03-04"),
            ("31.12.2026", "2026-12-31 -"),
            ("1/13/2026 12:05 AM", "- 2026-01-13 00:05:00"),
            ("2026/3/4 9:05:01.5", "2026-03-04 2026-03-04 09:05:01.5"),
            ("Mar 5, 2026", "2026-03-05 2026-03-05"),
            ("05-MAR-2026", "2026-03-05 2026-03-05"),
            ("31/02/2026", "none"),
            ("1/2-2026", "none"),
            ("1 2 2026", "none"),
            ("1.2.10", "none"),
            ("13/01/2026 10:00+02:00", "none"),
            ("é/ü/2026", "none"),
        ] {
            assert_eq!(readings(text), expected, "{text}");
        }
        assert_eq!(format_of("3/4/26 2:30 PM", Order::MonthFirst), "TIMESTAMP %m/%d/%y %I:%M %p");
        assert_eq!(format_of("05-Mar-26", Order::DayFirst), "DATE %d-%b-%y");
    }
}
