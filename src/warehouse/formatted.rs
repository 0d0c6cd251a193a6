//! Converting stored text or numbers to the dates that they spell, when a column is given a format.

use super::table::FlowTable;
use crate::model::{ColumnType, Notation, Result, TimeFormat, quote_name, quote_text};

impl FlowTable<'_> {
    /// Converts the column in the rows of every flow, or else gives a value that does not fit the format.
    pub fn retype_by(&mut self, name: &str, format: &TimeFormat) -> Result<Option<String>> {
        let text = format!("trim({}::VARCHAR)", quote_name(name));
        let (is_null, time) = (is_null(&text, format), time(&text, format));
        let rows = self.all_rows().table;
        let misfit =
            self.tx.scalar(&format!("SELECT min({text}) FROM {rows} WHERE NOT {is_null} AND {time} IS NULL"))?;
        if let Some(misfit) = misfit {
            return Ok(Some(misfit));
        }
        self.convert(name, &format.ty, &format!("CASE WHEN NOT {is_null} THEN {time} END")).map(|()| None)
    }
}

fn is_null(text: &str, format: &TimeFormat) -> String {
    let separators = if let Notation::Strftime(format) = &format.notation { &format.separators } else { "" };
    let zeros = if format.ty == ColumnType::Time { "" } else { "0." };
    format!("(trim({text}, {}) = '')", quote_text(&format!(" {zeros}{separators}")))
}

/// NULL where the text does not fit.
fn time(text: &str, TimeFormat { ty, notation }: &TimeFormat) -> String {
    let (wall, fits) = match notation {
        Notation::Epoch { places } => {
            let micros = format!("TRY_CAST({text} AS DECIMAL(24,6)) * {}", 10_u32.pow(u32::from(6 - places)));
            let wall = format!("TRY(make_timestamp(TRY_CAST({micros} AS BIGINT)))");
            (wall.clone(), format!("year({wall}) BETWEEN 1 AND 9999"))
        }
        Notation::Strftime(format) => {
            let mut text = text.to_owned();
            if let Some(digits) = format.digits {
                text = format!(r"regexp_replace({text}, '\.0*$', '')");
                if format.pads {
                    text = format!("(repeat('0', greatest({digits} - length({text}), 0)) || {text})");
                }
            }
            let wall = format!("make_timestamp(epoch_us(try_strptime({text}, {})))", quote_text(&format.pattern));
            let fits = match &format.exact {
                Some(exact) => format!("starts_with({text}, strftime({wall}, {}))", quote_text(exact)),
                None => format!("(year({wall}) >= 1000 OR contains({text}, lpad(year({wall})::VARCHAR, 4, '0')))"),
            };
            (wall, fits)
        }
    };
    match ty {
        ColumnType::Date => format!("CASE WHEN {fits} AND {wall} = {wall}::DATE THEN {wall}::DATE END"),
        ColumnType::TimestampTz => format!("CASE WHEN {fits} THEN ({wall}::VARCHAR || '+00')::TIMESTAMPTZ END"),
        _ => format!("CASE WHEN {fits} THEN {wall}::{ty} END"),
    }
}
