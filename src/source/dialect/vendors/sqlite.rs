//! SQLite, whose declared types bind nothing: any cell may hold any kind of value.

use jiff::SignedDuration;
use jiff::civil::{DateTime, Time};

use crate::config::DialectName;
use crate::model::sql::{Syntax, lexer, template};
use crate::model::{ColumnType, Error, Result, TypeSpec, Value, quote_text};
use crate::source::SourceColumn;
use crate::source::convert::TIME_SCALES;
use crate::source::dialect::{
    Catalog, Edge, Index, Literals, Profile, Reads, Setup, Table, Types, catalog, literal, types,
};
use crate::source::session::{Charset, DriverColumn, Session, WireFormat};

/// How far an offset can put a time's text from its place in UTC, either way.
const WESTMOST: SignedDuration = SignedDuration::from_hours(12);
const EASTMOST: SignedDuration = SignedDuration::from_hours(14);
/// `julianday` keeps milliseconds, so comparisons leave it a little over one, in days.
const SLACK: &str = "2e-8";
const OWN_COLLATIONS: [&str; 3] = ["BINARY", "NOCASE", "RTRIM"];

#[derive(Default)]
pub struct Sqlite {
    is_built_in: bool,
    /// The file names a collation that only its application has.
    lacks_collations: bool,
}

impl Sqlite {
    pub fn built_in() -> Self {
        Self { is_built_in: true, ..Self::default() }
    }
}

impl Setup for Sqlite {
    fn profile(&self) -> Profile {
        Profile {
            name: DialectName::Sqlite,
            reads_snapshots: true,
            syntax: Syntax::SQLITE,
            options: &[("NoCreat", "1"), ("StepAPI", "1"), ("BigInt", "1")],
            read_only: Some("PRAGMA query_only = 1"),
            snapshot: &["BEGIN", "SELECT count(*) FROM sqlite_master"],
            // Some programs write UTC and others local time. The earlier of the two is safe for both.
            clock: Some(
                "SELECT strftime('%Y-%m-%d %H:%M:%f', 'now'), \
                 min(strftime('%Y-%m-%d %H:%M:%f', 'now'), strftime('%Y-%m-%d %H:%M:%f', 'now', 'localtime'))",
            ),
            tables: Some(
                "SELECT '', name, type = 'view', 1 FROM sqlite_master \
                 WHERE type IN ('table', 'view') AND substr(name, 1, 7) <> 'sqlite_' ORDER BY name",
            ),
            keeps_time_as_text: true,
            needs_subqueries: true,
            collation: if self.lacks_collations { " COLLATE BINARY" } else { "" },
            ..Profile::STANDARD
        }
    }

    fn start(&mut self, session: &mut dyn Session, _has_encoding: bool) -> Result<Option<Charset>> {
        let is_lacking = |name: String| !OWN_COLLATIONS.iter().any(|own| own.eq_ignore_ascii_case(&name));
        let definitions = session.attempt("SELECT sql FROM sqlite_master WHERE sql LIKE '%collate%'")?;
        self.lacks_collations = definitions.iter().any(|definition| {
            let tokens = lexer::tokens_in(definition.text(0), Syntax::SQLITE);
            tokens.windows(2).any(|pair| pair[0].is("COLLATE") && pair[1].name().is_none_or(is_lacking))
        });
        Ok(None)
    }
}

impl Literals for Sqlite {
    fn literal(&self, value: &Value) -> Result<String> {
        Ok(match value {
            Value::Boolean(value) => u8::from(*value).to_string(),
            Value::Text(text) if text.contains('\0') => format!("CAST(X'{}' AS TEXT)", hex::encode_upper(text)),
            Value::Date(_) | Value::Time(_) | Value::Timestamp(_) => format!("'{value}'"),
            Value::Instant(instant) => format!("'{}'", literal::spaced(literal::utc(*instant))),
            _ => literal::standard(value)?,
        })
    }

    /// The query compares text, so each bound is spelled to take in every spelling of its time.
    fn variable(&self, name: &str, value: &Value, computed: bool) -> Result<String> {
        match (value, wall(value)) {
            // Date functions give NULL for anything but a date.
            (Value::Lowest(ty), _) if computed && !ty.is_number() => Ok("'0001-01-01'".into()),
            (Value::Highest(ty), _) if computed && !ty.is_number() => Ok("'9999-12-30'".into()),
            // Numbers sort before all text, and blobs after it. Against a text column the lowest must be text.
            (Value::Lowest(ColumnType::Text), _) => Ok("''".into()),
            (Value::Lowest(_), _) => Ok("-9e999".into()),
            (Value::Highest(_), _) => Ok(if computed { "9e999" } else { "X'FF'" }.into()),
            (_, Some(wall)) if name == template::START_DATE && wall.time() == Time::MIN => {
                Ok(format!("'{}'", wall.date()))
            }
            // The small z is UTC to the date functions, and sorts after any fraction or offset.
            (_, Some(wall)) if name == template::END_DATE => Ok(format!("'{}T23:59:59z'", wall.date())),
            (Value::Timestamp(_) | Value::Instant(_), Some(wall)) if name == template::LAST_DATA_POINT => {
                self.literal(&Value::Timestamp(wall.saturating_sub(WESTMOST)))
            }
            _ => self.literal(value),
        }
    }

    /// The first comparison can use an index, and the second reads every spelling as a time.
    fn bound(&self, column: &SourceColumn, reference: &str, edge: Edge, value: &Value) -> Result<String> {
        let (c, own) = (reference, self.literal(value)?);
        let plain = literal::bound(c, edge, &own);
        let from_text =
            || value.to_string().trim_end_matches('Z').parse().ok().filter(|_| matches!(value, Value::Text(_)));
        let Some(wall) = wall(value).or_else(from_text) else {
            // Among mixed values, SQLite's order is not the warehouse's.
            let mixed = column.shape == TypeSpec::Any && matches!(value, Value::Text(_));
            return Ok(if mixed { format!("({plain} OR typeof({c}) <> 'text')") } else { plain });
        };
        let (coarse, fine) = match edge {
            Edge::From => {
                let first = wall.saturating_sub(WESTMOST).saturating_sub(EASTMOST).date();
                (format!("{c} >= '{first}'"), format!(">= julianday({own}) - {SLACK}"))
            }
            Edge::Before => {
                let last = wall.saturating_add(EASTMOST).date();
                (format!("{c} < '{last}z'"), format!("< julianday({own}) + {SLACK}"))
            }
        };
        let as_text = if matches!(value, Value::Text(_)) { format!(" OR {plain}") } else { String::new() };
        // Numbers sort before the slash. One that is no time comes, so that it is refused and not just missed.
        let numbers = match &column.shape {
            TypeSpec::Fixed(ty) if ty.has_days() => numbers_within(c, edge, wall),
            _ => String::new(),
        };
        let texts = format!("{coarse} AND (coalesce(julianday({c}) {fine}, 1){as_text})");
        // Text sorts after every number, which only a bound from above lets in.
        let floor =
            if edge == Edge::Before && !numbers.is_empty() { format!("{c} >= '/' AND ") } else { String::new() };
        Ok(format!("({floor}{texts} OR {numbers}{c} < '/')"))
    }

    fn key_literals(&self, column: &SourceColumn, value: &Value) -> Option<Vec<String>> {
        let as_number = Value::number(&value.to_string()).filter(|_| !value.to_string().contains(['.', 'e', 'E']));
        let spellings = match (&column.shape, value) {
            (TypeSpec::Any, Value::Text(text)) if text.starts_with("\\x") => return None,
            (TypeSpec::Any, Value::Number(text) | Value::Text(text)) if as_number.is_some() => {
                vec![Value::Number(text.clone()), Value::Text(text.clone())]
            }
            (TypeSpec::Any, Value::Text(text)) if Value::number(text).is_some() => return None,
            (_, Value::Number(_)) => vec![as_number?],
            (_, Value::Text(text)) => vec![value.clone(), Value::Blob(text.clone().into())],
            (_, Value::Blob(bytes)) => {
                String::from_utf8(bytes.clone()).map(Value::Text).into_iter().chain([value.clone()]).collect()
            }
            // Times, UUIDs, fractions and truth values each have many spellings.
            _ => return None,
        };
        spellings.iter().map(|value| self.literal(value).ok()).collect()
    }
}

impl Types for Sqlite {
    fn shape(&self, described: &DriverColumn) -> TypeSpec {
        // The driver calls every expression a varchar of this size.
        if described.type_name == "varchar" && described.size == 255 {
            TypeSpec::Any
        } else {
            declared(&described.type_name)
        }
    }

    /// The driver would bend each value to the column's type, and cut a real to 15 digits.
    fn field(&self, _column: &SourceColumn, reference: &str) -> (String, WireFormat) {
        let c = reference;
        let tagged = format!(
            "CASE typeof({c}) WHEN 'integer' THEN 'i' || {c} WHEN 'real' THEN 'r' || printf('%!.20e', {c}) \
             WHEN 'blob' THEN 'b' || hex({c}) WHEN 'text' THEN \
             CASE WHEN instr({c}, char(0)) THEN 'h' || hex({c}) ELSE 't' || {c} END END"
        );
        (if self.is_built_in { c.to_owned() } else { tagged }, WireFormat::Tagged)
    }
}

impl Catalog for Sqlite {
    fn table_columns(&self, session: &mut dyn Session, table: &Table) -> Result<Vec<SourceColumn>> {
        let sql = format!("SELECT name, lower(type) FROM pragma_table_xinfo({}) WHERE hidden <> 1", arguments(table));
        let rows = session.ask(&sql)?;
        if rows.is_empty() {
            return Err(Error::failed(format!("no such table: {}", table.name())));
        }
        let is_view = self.is_view(session, table)?;
        // Newer versions make up these types for a view's expressions.
        let shape =
            |native: &str| if is_view && ["blob", "num"].contains(&native) { TypeSpec::Any } else { declared(native) };
        Ok(rows
            .iter()
            .map(|row| SourceColumn { name: row.text(0).into(), shape: shape(row.text(1)), native: row.text(1).into() })
            .collect())
    }

    fn indexes(&self, session: &mut dyn Session, table: &Table) -> Result<Option<Vec<Index>>> {
        let table = arguments(table);
        let rows = session.ask(&format!(
            "SELECT '', 1, 1, name, pk FROM pragma_table_info({table}) WHERE pk > 0 UNION ALL \
             SELECT l.name, 0, l.\"unique\" AND NOT l.partial, i.name, i.seqno \
             FROM pragma_index_list({table}) l, pragma_index_info(l.name) i WHERE l.origin <> 'pk' ORDER BY 1, 5"
        ))?;
        Ok(Some(catalog::indexes_of(&rows)))
    }
}

impl Reads for Sqlite {}

fn arguments(table: &Table) -> String {
    format!("{}, {}", quote_text(table.name()), quote_text(table.schema().unwrap_or("main")))
}

/// The start of a condition that leaves out the numbers which are times on the wrong side of `wall`.
fn numbers_within(c: &str, edge: Edge, wall: DateTime) -> String {
    let seconds = wall.duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0)).as_secs_f64();
    let gaps = TIME_SCALES.iter().map(|scale| {
        let (start, end, number) = (scale.numbers.start, scale.numbers.end, scale.number_of(seconds));
        let (from, before) = match edge {
            Edge::From => (start, (number.floor() - 1.0).clamp(start, end)),
            Edge::Before => ((number.ceil() + 1.0).clamp(start, end), end),
        };
        format!("{c} < {from} OR {c} >= {before} AND ")
    });
    gaps.collect()
}

fn wall(value: &Value) -> Option<DateTime> {
    match value {
        Value::Date(date) => Some(date.to_datetime(Time::MIN)),
        Value::Timestamp(wall) => Some(*wall),
        Value::Instant(instant) => Some(literal::utc(*instant)),
        _ => None,
    }
}

/// The usual names first, then SQLite's own rules of affinity.
fn declared(native: &str) -> TypeSpec {
    let has = |words: &[&str]| words.iter().any(|word| native.contains(word));
    TypeSpec::Fixed(match native.split('(').next().unwrap_or_default().trim() {
        "boolean" | "bool" => ColumnType::Boolean,
        "date" => ColumnType::Date,
        "time" => ColumnType::Time,
        "datetime" | "timestamp" => ColumnType::Timestamp,
        "timestamptz" | "timestamp with time zone" => ColumnType::TimestampTz,
        "uuid" => ColumnType::Uuid,
        "json" => ColumnType::Json,
        "decimal" | "numeric" => return types::declared_decimal(native),
        "interval" | "point" => return TypeSpec::Any,
        _ if has(&["int"]) => ColumnType::BIGINT,
        _ if has(&["char", "clob", "text"]) => ColumnType::Text,
        _ if has(&["blob"]) => ColumnType::Blob,
        _ if has(&["real", "floa", "doub"]) => ColumnType::Double,
        _ => return TypeSpec::Any,
    })
}
