//! What is said of values that leave a doubt. Each message names the key that settles it.

use super::listing::Listed;
use super::spelling::date::{Order, format_of};
use super::table::{Doubt, Family, Sighting};
use crate::config::FileSet;
use crate::model::Error;

/// Such as `"1,234" in till.csv, line 2`.
fn value(set: &FileSet, column: &str, file: &Listed, Sighting { row, text }: &Sighting) -> String {
    let text = if set.is_masked(column) { "the value".to_owned() } else { format!("{text:?}") };
    format!("{text} in {}", file.place(*row))
}

/// A line of YAML, in which a heading may need quotes.
fn types(column: &str, ty: &str) -> String {
    let is_plain = column.chars().all(|c| c.is_alphanumeric() || "_ ".contains(c));
    format!("types: {{ {}: {ty} }}", if is_plain { column.to_owned() } else { format!("{column:?}") })
}

fn as_text(error: Error, column: &str) -> Error {
    error.context(format!("column {column}")).hint(format!("to keep the text, set {}", types(column, "VARCHAR")))
}

pub fn unknown_mark(set: &FileSet, column: &str, file: &Listed, doubt: &Doubt) -> Error {
    let value = |sighting| value(set, column, file, sighting);
    let cause = match doubt {
        Doubt::Both(point, comma) => {
            format!("{}, has a decimal point, but {}, a decimal comma", value(point), value(comma))
        }
        Doubt::Either(either) | Doubt::ShortYear(either) => {
            format!("{}, is ambiguous: its mark may be a decimal one, or set off thousands", value(either))
        }
    };
    as_text(Error::failed(cause).hint(r#"give the flow the decimal mark, as decimal: "." or decimal: ",""#), column)
}

pub fn unknown_order(set: &FileSet, column: &str, file: &Listed, doubt: &Doubt) -> Error {
    let value = |sighting| value(set, column, file, sighting);
    let (cause, sample) = match doubt {
        Doubt::Both(day, month) => (format!("{}, has its day first, but {}, its month", value(day), value(month)), day),
        Doubt::Either(either) => {
            (format!("{}, is ambiguous: it may start with its day or its month", value(either)), either)
        }
        Doubt::ShortYear(short) => (format!("{}, is ambiguous: its year has only two digits", value(short)), short),
    };
    let mut formats = [Order::DayFirst, Order::MonthFirst]
        .map(|order| types(column, &format!("{:?}", format_of(&sample.text, order))))
        .to_vec();
    formats.dedup();
    as_text(Error::failed(cause).hint(format!("give its format, as {}", formats.join(" or "))), column)
}

pub fn mostly_typed(set: &FileSet, column: &str, usual: Family, file: &Listed, odd: &Sighting) -> String {
    let usual = match usual {
        Family::Number => "numbers",
        Family::Time => "dates",
        _ => "true or false",
    };
    let odd = value(set, column, file, odd);
    format!(
        "the column {column} is text because of {odd}, though most of its values are {usual}; `types` can give it a type, or VARCHAR"
    )
}
