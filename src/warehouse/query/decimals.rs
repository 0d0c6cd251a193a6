//! DuckDB writes `.5` where a decimal has no room for a whole digit. People and parsers expect `0.5`.

use crate::model::ColumnType;
use crate::model::sql::lexer;

const MOST_DIGITS: u8 = 38;

/// SQL for `value`, whose text has that zero.
pub fn with_leading_zeros(ty: &ColumnType, value: &str) -> String {
    match ty {
        ColumnType::Decimal { precision, scale } if precision == scale => {
            format!("replace({value}::VARCHAR, '.', '0.')")
        }
        ColumnType::Other(name) => widened(name).map_or_else(|| value.to_owned(), |wider| format!("{value}::{wider}")),
        _ => value.to_owned(),
    }
}

/// A nested type with one more digit in each such decimal, if it holds any.
fn widened(name: &str) -> Option<String> {
    let mut wider = name.to_owned();
    for tokens in lexer::tokens(name).windows(5).rev() {
        if let [decimal, _, precision, _, scale] = tokens
            && decimal.is("decimal")
            && precision.text == scale.text
            && let Ok(digits @ ..MOST_DIGITS) = precision.text.parse()
        {
            wider.replace_range(precision.start..precision.end(), &(digits + 1).to_string());
        }
    }
    (wider != name).then_some(wider)
}
