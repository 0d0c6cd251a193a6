//! The `deleted_when` that a table's delete flag suggests.
//!
//! A wrong one hides rows, so the values must bear the name out, and some row must be without the flag.

use std::ops::Range;

use super::names::names_a_deletion;
use crate::config::Relation;
use crate::model::{ColumnType, Variables, quote_name};
use crate::source::SourceColumn;
use crate::source::database::catalog::Catalog;

/// Ways to write no and yes, in upper case.
const ANSWERS: [(&str, &[&str]); 8] = [
    ("N", &["S", "Y"]),
    ("0", &["1"]),
    ("F", &["T", "V"]),
    ("NO", &["SI", "SÍ", "YES"]),
    ("NAO", &["SIM"]),
    ("NÃO", &["SIM"]),
    ("FALSE", &["TRUE"]),
    ("", &["*", "1", "S", "X", "Y"]),
];
/// A flag has fewer values than this, whatever their case and padding.
const MOST_VALUES: usize = 8;
/// A day outside these, such as 1900-01-01 or 9999-12-31, says that the row was never deleted.
const REAL_YEARS: Range<u32> = 1981..2099;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DeleteFlag {
    pub column: String,
    pub condition: String,
}

pub fn delete_flag(catalog: &mut Catalog, table: &str, columns: &[SourceColumn]) -> Option<DeleteFlag> {
    columns.iter().filter(|column| names_a_deletion(&column.name)).find_map(|column| {
        let is_plain = column.name.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
        let name = if is_plain { column.name.clone() } else { quote_name(&column.name) };
        Some(DeleteFlag { condition: condition(catalog, table, column, &name)?, column: column.name.clone() })
    })
}

fn condition(catalog: &mut Catalog, table: &str, column: &SourceColumn, name: &str) -> Option<String> {
    let (relation, ty) = (Relation::Table { name: table.to_owned(), filter: None }, column.shape.fixed_type());
    let is_text = ty == Some(&ColumnType::Text);
    // Protheus has it in every table, and some of those are too large to scan for nothing.
    if is_text && column.name.eq_ignore_ascii_case("d_e_l_e_t_") {
        return Some(format!("{name} = '*'"));
    }
    if column.shape.has_days() {
        if catalog.extremes(table, &column.name).ok()?.iter().any(|time| stands_for_never(time)) {
            return Some(format!("{name} BETWEEN '{}-01-01' AND '{}-01-01'", REAL_YEARS.start, REAL_YEARS.end));
        }
        // Without NULLs, the table is a log of deletes.
        let has_live_rows = catalog.has_nulls(&relation, &Variables::new(), &column.name).ok()?;
        return has_live_rows.then(|| format!("{name} IS NOT NULL"));
    }
    let values = catalog.distinct(table, &column.name, MOST_VALUES).ok().filter(|all| all.len() < MOST_VALUES)?;
    let values: Vec<String> = values.iter().map(|value| value.trim().to_uppercase()).collect();
    let fits = |no: &str, yes: &[&str]| {
        let is_no = |value: &String| value.is_empty() || value == no;
        values.iter().all(|value| is_no(value) || yes.contains(&value.as_str()))
            && (values.is_empty() || values.iter().any(is_no))
    };
    if ty == Some(&ColumnType::Boolean) {
        // However a driver spells them, one of two values is not true.
        (values.len() > 1 || fits("0", &["1", "-1"]) || fits("F", &["T"]) || fits("FALSE", &["TRUE"]))
            .then(|| name.to_owned())
    } else if column.shape.is_number() {
        fits("0", &["1", "-1"]).then(|| format!("{name} <> 0"))
    } else {
        let is_used = |no: &str| no.is_empty() || values.iter().any(|value| value == no);
        let (_, yes) = ANSWERS.iter().find(|(no, yes)| is_text && is_used(no) && fits(no, yes))?;
        Some(format!("upper(trim({name})) IN ('{}')", yes.join("', '")))
    }
}

fn stands_for_never(time: &str) -> bool {
    let year = time.split_once('-').and_then(|(year, _)| year.parse().ok());
    time.ends_with("infinity") || year.is_some_and(|year| !REAL_YEARS.contains(&year))
}
