//! What the values of a cursor say about where to read next.

use super::set::Rows;
use super::values::values;
use crate::model::{Column, ColumnType, Result, Value, quote_name};
use crate::warehouse::sql::{Condition, literal};

/// The time that a text spells in ISO form or as `YYYYMMDD[HHMMSS]`, or else NULL.
fn as_time(text: &str) -> String {
    format!(
        r"CASE WHEN regexp_full_match({text}, '[1-9]\d{{7}}') THEN try_strptime({text}, '%Y%m%d')
            WHEN regexp_full_match({text}, '[1-9]\d{{13}}') THEN try_strptime({text}, '%Y%m%d%H%M%S')
            WHEN regexp_matches({text}, '^\d{{4}}-') THEN TRY_CAST({text} AS TIMESTAMP) END"
    )
}

impl Rows<'_> {
    /// A condition on `column` that all these rows meet, and few older ones.
    pub fn since_lowest(&self, column: &Column) -> Result<Condition> {
        Ok(match self.lowest(column)? {
            Some(from) => Condition::Since { column: column.name.clone(), from },
            None => Condition::All,
        })
    }

    pub fn lowest(&self, column: &Column) -> Result<Option<Value>> {
        self.extreme("min", column, "true")
    }

    fn extreme(&self, aggregate: &str, column: &Column, test: &str) -> Result<Option<Value>> {
        let from =
            format!("(SELECT {aggregate}({0}) AS {0} FROM {1} WHERE {test})", quote_name(&column.name), self.table);
        let rows = values(self.tx, std::slice::from_ref(column), &from)?;
        Ok(rows.into_iter().flatten().flatten().find(|value| *value != Value::Null))
    }

    /// The highest value of `column` that is finite and at most each of the `ceilings` that suit
    /// its type. A text that reads as a time is held to the ceiling for wall-clock times.
    pub fn highest(&self, column: &Column, ceilings: &[Value]) -> Result<Option<Value>> {
        let name = quote_name(&column.name);
        let mut tests = vec!["true".to_owned()];
        if column.ty.has_days() {
            // Binding `year` takes longer than a small run's other work.
            tests.push(format!("isfinite({name}) AND {name} >= '1753-01-01'"));
        } else if matches!(column.ty, ColumnType::Float | ColumnType::Double) {
            tests.push(format!("isfinite({name})"));
        }
        tests.extend(ceilings.iter().filter_map(|ceiling| match (ceiling, &column.ty) {
            (Value::Timestamp(_), ColumnType::Text) => {
                Some(format!("coalesce(TRY_CAST({name} AS TIMESTAMP) <= {}, true)", literal(ceiling)))
            }
            (Value::Timestamp(_), ty)
                if !matches!(ty, ColumnType::Date | ColumnType::Timestamp | ColumnType::TimestampNs) =>
            {
                None
            }
            (Value::Instant(_), ty) if *ty != ColumnType::TimestampTz => None,
            _ => Some(format!("{name} <= {}", literal(ceiling))),
        }));
        self.extreme("max", column, &tests.join(" AND "))
    }

    /// The watermark of a cursor of one or more columns, given that of the `first`.
    pub fn with_tiebreakers(&self, cursor: &[Column], first: Value) -> Result<Value> {
        let (mut rows, mut values) = (self.clone(), vec![first]);
        for (at, pair) in cursor.windows(2).enumerate() {
            let (name, value) = (quote_name(&pair[0].name), literal(&values[at]));
            rows.table = format!("(FROM {} WHERE {name} IS NOT DISTINCT FROM {value})", rows.table);
            values.push(rows.highest(&pair[1], &[])?.unwrap_or(Value::Null));
        }
        Ok(if values.len() == 1 { values.remove(0) } else { Value::List(values) })
    }

    /// A time of day such as `9:30` in the text `column`, which sorts after `10:00`.
    pub fn unpadded_time(&self, column: &str) -> Result<Option<String>> {
        let name = quote_name(column);
        self.tx.scalar(&format!(
            r"SELECT min({name}) FROM {} WHERE regexp_matches({name}, '(?i)^\d:\d\d|:\d\d ?[ap]m')",
            self.table
        ))
    }

    /// A value of the text `column` that shows it to sort differently from what it means: a date
    /// that doesn't start with its year, or a number among numbers of other lengths. In a cursor, also
    /// a number that is neither a date nor padded with zeros, since it will outgrow its length.
    pub fn misordered_text(&self, column: &str, is_cursor: bool) -> Result<Option<String>> {
        let name = quote_name(column);
        let is_unpadded = format!(r"regexp_full_match({name}, '[1-9]\d*') AND {} IS NULL", as_time(&name));
        self.tx.scalar(&format!(
            r"SELECT coalesce(
                min({name}) FILTER ({is_cursor} AND {is_unpadded}),
                min({name}) FILTER (regexp_matches({name}, '^\d{{1,2}}[-/. ](\d{{1,2}}|[A-Za-z]{{3}})[-/. ]\d{{2,4}}\b')),
                if(bool_and(regexp_full_match({name}, '\d+')) AND min(length({name})) < max(length({name})), max({name}), NULL))
            FROM {}",
            self.table
        ))
    }

    /// The same as [`Rows::highest`], for a load's watermark. Once a text cursor has held a time, here
    /// or in the `old` watermark, only times count: no row would ever pass a watermark such as `n/a`.
    pub fn watermark(&self, column: &Column, ceilings: &[Value], old: Option<&Value>) -> Result<Option<Value>> {
        if column.ty != ColumnType::Text {
            return self.highest(column, ceilings);
        }
        let (table, time) = (&self.table, as_time(&quote_name(&column.name)));
        let old = as_time(&format!("({})::VARCHAR", literal(old.unwrap_or(&Value::Null))));
        let now = ceilings.iter().find(|ceiling| matches!(ceiling, Value::Timestamp(_)));
        let now = literal(now.unwrap_or(&Value::Highest(ColumnType::Timestamp)));
        let fit = format!(
            "(FROM {table} WHERE {time} <= {now} OR ({old} IS NULL AND (SELECT count({time}) FROM {table}) = 0))"
        );
        Rows { table: fit, ..self.clone() }.highest(column, ceilings)
    }
}
