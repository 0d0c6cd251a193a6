//! The first rows of a result, whole in memory, for a screen.

use serde::{Deserialize, Serialize};

use super::connection::Query;
use super::rows::{Batch, Sink, is_number};
use crate::model::{Column, Result};
use crate::warehouse::Warehouse;

const MOST_BYTES: usize = 32 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Heading {
    pub name: String,
    #[serde(rename = "type")]
    ty: String,
    pub(super) numeric: bool,
}

impl From<&Column> for Heading {
    fn from(column: &Column) -> Self {
        Self { name: column.name.clone(), ty: column.ty.to_string(), numeric: is_number(&column.ty) }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Grid {
    pub(super) columns: Vec<Heading>,
    /// Numbers are text too, since JavaScript would round them.
    pub rows: Vec<Vec<Option<String>>>,
    pub truncated: bool,
    seconds: f64,
    #[serde(skip)]
    most_rows: usize,
    #[serde(skip)]
    bytes: usize,
}

impl Warehouse {
    pub fn grid(&self, query: Query<'_>, most_rows: usize) -> Result<Grid> {
        let (started, mut grid) = (std::time::Instant::now(), Grid { most_rows, ..Grid::default() });
        self.stream(query, &mut grid).map(|()| Grid { seconds: started.elapsed().as_secs_f64(), ..grid })
    }
}

impl Sink for Grid {
    fn start(&mut self, columns: &[Column]) -> Result<()> {
        self.columns = columns.iter().map(Heading::from).collect();
        Ok(())
    }

    fn rows(&mut self, batch: &Batch) -> Result<bool> {
        for row in batch.rows() {
            if self.rows.len() == self.most_rows || self.bytes > MOST_BYTES {
                self.truncated = true;
                break;
            }
            let row: Vec<_> = row.map(|cell| cell.map(str::to_owned)).collect();
            self.bytes += size_of_val(&row[..]) + row.iter().flatten().map(String::len).sum::<usize>();
            self.rows.push(row);
        }
        Ok(!self.truncated)
    }
}
