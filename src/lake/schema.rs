//! The warehouse's types as Delta's, and whether a site's columns fit a table that others share.

use delta_kernel::schema::{DataType, PrimitiveType, StructField};

use super::names::{SITE_COLUMN, column_name};
use crate::model::{Column, ColumnType, Error, Result};

const WHOLE_NUMBER: ColumnType = ColumnType::Decimal { precision: ColumnType::MAX_PRECISION, scale: 0 };

/// A view's columns as a table of their own would have them.
pub fn published_columns(own: &[Column]) -> Result<Vec<Column>> {
    let mut published: Vec<Column> = Vec::new();
    for Column { name, ty } in own {
        let new = Column { name: column_name(name), ty: published_type(ty) };
        let hint = "give it another name in a `query`, or leave it out with `exclude` and `purge --column`";
        if is_named(&new, SITE_COLUMN) {
            return Err(Error::failed(format!("the lake needs the name of the column {name}")).hint(hint));
        }
        if let Some(twin) = published.iter().position(|other| is_named(other, &new.name)) {
            let cause = format!("the columns {} and {name} would both be {} in the lake", own[twin].name, new.name);
            return Err(Error::failed(cause).hint(hint));
        }
        published.push(new);
    }
    Ok(published)
}

fn published_type(ty: &ColumnType) -> ColumnType {
    use ColumnType::*;
    match ty {
        Integer { bytes: 8, signed: false } => WHOLE_NUMBER,
        Integer { .. } => ColumnType::BIGINT,
        Decimal { scale, .. } => Decimal { precision: ColumnType::MAX_PRECISION, scale: *scale },
        Other(name) if name == "HUGEINT" || name == "UHUGEINT" => WHOLE_NUMBER,
        Time | TimestampNs | Uuid | Json | Other(_) => Text,
        Boolean | Float | Double | Text | Blob | Date | Timestamp | TimestampTz => ty.clone(),
    }
}

/// The `published` columns under the names and types that a table with the `shared` ones has for them, or else
/// the first that does not fit, with the table's type.
pub fn fit<'a>(published: &'a [Column], shared: &'a [Column]) -> Result<Vec<Column>, (usize, &'a ColumnType)> {
    let fitted = |(place, own): (usize, &'a Column)| match shared.iter().find(|column| is_named(column, &own.name)) {
        Some(column) if holds(&column.ty, &own.ty) => Ok(column.clone()),
        Some(column) => Err((place, &column.ty)),
        None => Ok(own.clone()),
    };
    published.iter().enumerate().map(fitted).collect()
}

/// Were a narrower number refused too, two sites would take turns at rebuilding the table.
fn holds(shared: &ColumnType, own: &ColumnType) -> bool {
    match (shared, own) {
        (ColumnType::Decimal { scale, .. }, own) => own.digits().is_some_and(|(_, places)| places <= *scale),
        (ColumnType::Double, ColumnType::Float) => true,
        _ => shared == own,
    }
}

pub fn is_named(column: &Column, name: &str) -> bool {
    column.name.to_lowercase() == name.to_lowercase()
}

/// For a published column.
pub fn field(Column { name, ty }: &Column) -> StructField {
    let ty = match *ty {
        ColumnType::Boolean => DataType::BOOLEAN,
        ColumnType::Integer { .. } => DataType::LONG,
        ColumnType::Float => DataType::FLOAT,
        ColumnType::Double => DataType::DOUBLE,
        ColumnType::Decimal { precision, scale } => DataType::decimal(precision, scale).unwrap_or(DataType::STRING),
        ColumnType::Blob => DataType::BINARY,
        ColumnType::Date => DataType::DATE,
        ColumnType::Timestamp => DataType::TIMESTAMP_NTZ,
        ColumnType::TimestampTz => DataType::TIMESTAMP,
        _ => DataType::STRING,
    };
    StructField::nullable(name, ty)
}

/// A type that no site publishes is one that none fits.
pub fn column(field: &StructField) -> Column {
    let ty = match field.data_type() {
        DataType::Primitive(PrimitiveType::Boolean) => ColumnType::Boolean,
        DataType::Primitive(PrimitiveType::Long) => ColumnType::BIGINT,
        DataType::Primitive(PrimitiveType::Float) => ColumnType::Float,
        DataType::Primitive(PrimitiveType::Double) => ColumnType::Double,
        DataType::Primitive(PrimitiveType::Decimal(size)) => {
            ColumnType::Decimal { precision: size.precision(), scale: size.scale() }
        }
        DataType::Primitive(PrimitiveType::String) => ColumnType::Text,
        DataType::Primitive(PrimitiveType::Binary) => ColumnType::Blob,
        DataType::Primitive(PrimitiveType::Date) => ColumnType::Date,
        DataType::Primitive(PrimitiveType::TimestampNtz) => ColumnType::Timestamp,
        DataType::Primitive(PrimitiveType::Timestamp) => ColumnType::TimestampTz,
        other => ColumnType::Other(other.to_string()),
    };
    Column { name: field.name().clone(), ty }
}
