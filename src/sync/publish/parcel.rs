//! What one table needs sent: its changed slices, as files in a scratch folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::slices::{NamedSlice, Slicing, orders};
use crate::config::{Flow, Lake};
use crate::lake::{NewFile, Partition, Wanted, fit, published_columns};
use crate::model::words::shell_word;
use crate::model::{Bounds, Column, ColumnType, Error, Result};
use crate::warehouse::query::LiveRows;

/// Smaller files are sent sooner if their tables wait their turn side by side.
const LARGE_BYTES: u64 = 1 << 20;
/// Files with fewer rows are sent again and again, so they are worth the slower compression.
const SETTLED_ROWS: u64 = 100_000;

/// How a table stood in the lake.
pub struct Found {
    pub partition: Partition,
    /// The sizes of the site's files, live or not.
    pub stored: BTreeMap<String, u64>,
}

#[derive(Default)]
pub struct Parcel {
    pub wanted: Wanted,
    /// Those of the added files that the lake lacks.
    pub uploads: Vec<Upload>,
    pub rows: u64,
}

#[derive(Clone)]
pub struct Upload {
    pub file: PathBuf,
    pub name: String,
    pub bytes: u64,
}

pub struct Packer<'a> {
    pub lake: &'a Lake,
    /// Those that load the view.
    pub flows: &'a [&'a Flow],
    pub secret: &'a str,
    pub may_rebuild: bool,
    pub scratch: &'a Path,
    /// Is told how many rows were written, of how many.
    pub progress: &'a dyn Fn(u64, u64),
    /// Is told of each large upload as soon as it is written.
    pub written: &'a dyn Fn(&Upload),
}

impl Packer<'_> {
    pub fn pack(&self, rows: &LiveRows<'_>, Found { partition, stored }: &Found) -> Result<Parcel> {
        let (columns, starts_again) = self.columns(rows.columns, partition)?;
        let seed = serde_json::json!([self.secret, spelled(rows.columns), spelled(&columns)]).to_string();
        let is_live = |slice: &NamedSlice| partition.names().any(|name| name == slice.name);

        let orders = orders(rows.columns, self.flows);
        let mut slicing = Slicing::of(partition.names(), &orders);
        let files = partition.names().count();
        let mut slices = if files > 0 { slicing.slices(rows, &seed)? } else { Vec::new() };
        // Files are split and merged only along with a change.
        if files == 0 || slices.len() != files || !slices.iter().all(is_live) {
            let recut = slicing.recut(rows, &orders)?;
            if files == 0 || recut != slicing {
                (slices, slicing) = (recut.slices(rows, &seed)?, recut);
            }
        }

        let is_sound = |slice: &NamedSlice| stored.contains_key(&slice.name) && !partition.edited.contains(&slice.name);
        let count = |slices: &[NamedSlice]| slices.iter().map(|slice| slice.rows).sum::<u64>();
        let all_rows = count(&slices);
        let (kept, changed): (Vec<_>, Vec<_>) = slices.into_iter().partition(|slice| is_live(slice) && is_sound(slice));
        let (mut added, mut uploads, mut written, to_write) = (Vec::new(), Vec::new(), 0, count(&changed));
        for NamedSlice { at, rows: count, name } in changed {
            (self.progress)(written, to_write);
            // A try that ran out of memory may have left a file of this name, which is still being sent.
            let file = tempfile::tempdir_in(self.scratch).map_err(|error| self.unwritten(&error))?.keep().join(&name);
            let bounds = rows.write(&slicing.order, &slicing.starts, at, &columns, &file, count < SETTLED_ROWS)?;
            refuse_infinity(rows.columns, &bounds)?;
            // A publish that was cut off may have sent it, and an earlier version may need it as it is.
            let bytes = match stored.get(&name) {
                Some(bytes) => *bytes,
                None => {
                    let bytes = file.metadata().map_err(|error| self.unwritten(&error))?.len();
                    uploads.push(Upload { file, name: name.clone(), bytes });
                    uploads.last().filter(|_| bytes >= LARGE_BYTES).into_iter().for_each(self.written);
                    bytes
                }
            };
            added.push(NewFile { name, bytes, rows: count, bounds });
            written += count;
        }
        let kept = kept.into_iter().map(|slice| slice.name).collect();
        Ok(Parcel { wanted: Wanted { columns, kept, added, starts_again }, uploads, rows: all_rows })
    }

    fn unwritten(&self, error: &std::io::Error) -> Error {
        Error::failed(format!("cannot write in {}: {error}", self.scratch.display()))
    }

    /// As the files must have them, and whether the table must start again for that.
    fn columns(&self, own: &[Column], partition: &Partition) -> Result<(Vec<Column>, bool)> {
        let published = published_columns(own)?;
        let (place, shared) = match fit(&published, &partition.columns) {
            Ok(fitted) => return Ok((fitted, false)),
            Err(misfit) => misfit,
        };
        let Column { name, .. } = &own[place];
        let is_masked =
            self.flows.iter().flat_map(|flow| &flow.masks).any(|(masked, _)| masked.eq_ignore_ascii_case(name));
        // A mask makes any column text, and must not wait for someone to notice.
        if self.may_rebuild || (is_masked && !partition.is_shared) {
            return Ok((published, true));
        }
        let cause = format!("the column {name} is {} here, and {shared} in the lake", published[place].ty);
        let cause = if is_masked { format!("{cause}, where its values are still in the clear") } else { cause };
        Err(Error::failed(cause)
            .hint("give it the lake's type with `types`; or start the table again with this site's types,")
            .hint(format!(
                "which each other site then refills: mirrorpond publish {} --rebuild",
                shell_word(&self.lake.name)
            )))
    }
}

fn spelled(columns: &[Column]) -> Vec<(&String, String)> {
    columns.iter().map(|column| (&column.name, column.ty.to_string())).collect()
}

/// A reader would show it as a day some millions of years away.
fn refuse_infinity(columns: &[Column], bounds: &[Bounds]) -> Result<()> {
    let is_infinite = |(column, bounds): &(&Column, &Bounds)| {
        matches!(column.ty, ColumnType::Date | ColumnType::Timestamp | ColumnType::TimestampTz)
            && bounds.least.iter().chain(&bounds.greatest).any(|value| value.ends_with("infinity"))
    };
    let Some((Column { name, .. }, _)) = columns.iter().zip(bounds).find(is_infinite) else { return Ok(()) };
    Err(Error::failed(format!("the column {name} holds infinity, which Delta Lake lacks"))
        .hint(format!("publish it as text, with `types: {{ {name}: VARCHAR }}` in the flow")))
}
