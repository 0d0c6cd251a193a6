//! Columns that a source gives either as text or as the bytes that it keeps them in.

use crate::config::Flow;
use crate::model::{ColumnType, Result, TypeSpec, Value};
use crate::source::SourceColumn;
use crate::warehouse::FlowTable;

/// Goes on with the bytes where a table holds those or their hex digits, or where `types` asks for them.
/// The text would make new keys of old ones.
pub fn keep(column: &mut SourceColumn, flow: &Flow, table: &FlowTable<'_>) -> Result<()> {
    let Some(native) = column.native.strip_suffix(SourceColumn::OR_SERIALIZED) else { return Ok(()) };
    let forced =
        flow.types.iter().find(|(name, _)| name.eq_ignore_ascii_case(&column.name)).and_then(|(_, ty)| ty.fixed_type());
    let stored = table.column(&column.name).filter(|_| flow.mask_of(&column.name).is_none());
    let is_hex = |value| matches!(value, Value::Text(text) if text.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let ty = match stored {
        _ if forced.or(stored.map(|stored| &stored.ty)) == Some(&ColumnType::Blob) => ColumnType::Blob,
        Some(stored) if table.all_rows().lowest(stored)?.is_some_and(is_hex) => ColumnType::Text,
        _ => return Ok(()),
    };
    (column.native, column.shape) = (format!("serialized {native}"), TypeSpec::Fixed(ty));
    Ok(())
}
