//! The built-in variables of a column of formatted dates, which the source is given in the column's own spelling.

use jiff::civil::Date;

use super::layout::{Field, Layout};
use crate::config::Relation;
use crate::model::template::{END_DATE, LAST_DATA_POINT, START_DATE};
use crate::model::{ColumnType, Error, Notation, Result, TimeFormat, TypeSpec, Value, Variables};

/// Each built-in variable that stands for a formatted column.
fn formatted(layout: &Layout) -> impl Iterator<Item = (&'static str, &Field, &TimeFormat)> {
    [(LAST_DATA_POINT, &layout.cursor), (START_DATE, &layout.window), (END_DATE, &layout.window)]
        .into_iter()
        .filter_map(|(name, field)| Some((name, field.as_ref()?, field.as_ref()?.wanted.shape.format()?)))
}

/// One branch may keep as a date what the others keep as text. That column is only converted to the format's type.
pub fn spare_true_times(layout: &mut Layout) {
    let Layout { fields, key, cursor, tiebreakers, window, .. } = layout;
    for Field { wanted, .. } in fields.iter_mut().chain(key).chain(cursor).chain(tiebreakers).chain(window) {
        let own = &wanted.column.shape;
        if let TypeSpec::Formatted(format) = &wanted.shape
            && (own.has_days() || *own == TypeSpec::Fixed(ColumnType::Time))
        {
            wanted.shape = TypeSpec::Fixed(format.ty.clone());
        }
    }
}

/// Whether the source's SQL compares it as a number. `None` if it would not be compared as a time in either way.
fn sorts_as_number(field: &Field, format: &TimeFormat) -> Option<bool> {
    match &field.wanted.column.shape {
        TypeSpec::Fixed(ColumnType::Text) => format.sorts_as_text().then_some(false),
        _ if !format.may_be_number() => format.sorts_as_text().then_some(false),
        TypeSpec::Any => None,
        _ => format.sorts_as_number().then_some(true),
    }
}

/// Refuses SQL that `uses` a variable which it cannot compare rightly. An API knows its own format.
pub fn check_variables(layout: &Layout, relation: &Relation, uses: impl Fn(&str) -> bool) -> Result<()> {
    for (name, field, format) in formatted(layout).filter(|_| !matches!(relation, Relation::Request(_))) {
        if uses(name) {
            require_order(name, field, format)?;
        }
    }
    Ok(())
}

pub fn require_order(name: &str, field: &Field, format: &TimeFormat) -> Result<()> {
    if sorts_as_number(field, format).is_none() {
        return Err(Error::failed(format!(
                "a comparison with {{{name}}} would miss rows, since the source may not sort {} ({format}) in the order of time",
                field.name
            ))
            .hint("remove the comparison, and the rows are picked without it; or convert the column to a date in a `query`"));
    }
    Ok(())
}

pub fn spell_variables(variables: &mut Variables, layout: &Layout, relation: &Relation) {
    for (name, field, format) in formatted(layout) {
        if let Some(value) = variables.get_mut(name) {
            *value = spell(value, name, field, format, matches!(relation, Relation::Request(_)));
        }
    }
}

pub fn spell(value: &Value, name: &str, field: &Field, format: &TimeFormat, is_api: bool) -> Value {
    let is_epoch = matches!(format.notation, Notation::Epoch { .. });
    let is_number = if is_api { is_epoch } else { sorts_as_number(field, format) == Some(true) };
    let ty = if is_number { ColumnType::BIGINT } else { ColumnType::Text };
    let has_century = !matches!(&format.notation, Notation::Strftime(format) if format.pattern.contains("%y"));
    let (first, last) = if has_century { (1, 9999) } else { (1969, 2068) };
    let time = match value {
        Value::Lowest(_) if is_number || !is_api => return Value::Lowest(ty),
        Value::Highest(_) if is_number || !is_api => return Value::Highest(ty),
        Value::Lowest(_) => &Value::Date(Date::constant(first, 1, 1)),
        Value::Highest(_) => &Value::Date(Date::constant(last, 12, 31)),
        time => time,
    };
    let shape = &field.wanted.column.shape;
    let has_fractions =
        shape.is_number() && shape.fixed_type().and_then(ColumnType::digits).is_none_or(|(_, places)| places > 0);
    match format.spell(time) {
        Some(text) if is_epoch && has_fractions && name == END_DATE => Value::Number(text + ".999999"),
        Some(text) if is_number => Value::Number(text),
        text => text.map_or(Value::Null, Value::Text),
    }
}
