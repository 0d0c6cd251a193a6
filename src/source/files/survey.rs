//! The one table that a flow's files make: its columns, matched by name, and a type for each.

use std::path::Path;

use indexmap::IndexMap;

use super::listing::{self, EXTENSIONS};
use super::messages;
use super::row::admit_position;
use super::table::{Family, FileColumn, Table, holding_both};
use crate::config::FileSet;
use crate::model::words::sample;
use crate::model::{Cancel, ColumnType, Error, Result, TypeSpec};
use crate::source::reader::{Inventory, SourceColumn};

pub struct Survey {
    pub set: FileSet,
    pub tables: Vec<Table>,
    /// By their names in lower case.
    pub columns: IndexMap<String, Merged>,
    pub warnings: Vec<String>,
}

pub struct Merged {
    /// As the first file spells it.
    pub name: String,
    /// `None` if it has no values.
    pub ty: Option<ColumnType>,
    /// Its place in each table that has it: the table's index, and its own.
    pub parts: Vec<(usize, usize)>,
}

impl Survey {
    /// `earlier` is what the flow's last load found.
    pub fn of(folder: &Path, set: &FileSet, earlier: &Inventory, cancel: &Cancel) -> Result<Self> {
        let listing = listing::list(folder, &set.pattern)?;
        let passed_over = (!listing.others.is_empty())
            .then(|| format!("passed over {}: only {EXTENSIONS} files are read", sample(&listing.others, 5)));
        if listing.files.is_empty() {
            let error = Error::failed(format!("no file matches {} in {}", set.pattern, folder.display()));
            return Err(error.hint(passed_over.unwrap_or("check `file`, or put the file there".to_owned())));
        }
        let tables = listing.files.iter().map(|file| Table::find(file, set, cancel)).collect::<Result<Vec<_>>>()?;
        let warnings = passed_over.into_iter().chain(tables.iter().flat_map(|table| table.warnings.clone())).collect();
        let mut survey = Self { set: set.clone(), tables, columns: IndexMap::new(), warnings };
        survey.match_columns(earlier)?;
        let kept: IndexMap<String, &Option<String>> =
            earlier.columns.iter().map(|(name, ty)| (name.to_lowercase(), ty)).collect();
        for at in 0..survey.columns.len() {
            let Merged { name, .. } = &survey.columns[at];
            let kept = kept.get(&name.to_lowercase()).and_then(|ty| ty.as_deref()).filter(|_| !set.is_typed(name));
            let parts: Vec<&FileColumn> = survey.parts(&survey.columns[at]).map(|(_, part)| part).collect();
            survey.columns[at].ty = type_of(&parts, kept.map(ColumnType::parse));
        }
        Ok(survey)
    }

    fn match_columns(&mut self, earlier: &Inventory) -> Result<()> {
        let unknown = |name: &str| Merged { name: name.to_owned(), ty: None, parts: Vec::new() };
        for (index, table) in self.tables.iter().enumerate() {
            for (at, FileColumn { name, .. }) in table.columns.iter().enumerate() {
                if name.eq_ignore_ascii_case(FileSet::NAME_COLUMN) {
                    return Err(Error::failed(format!(
                        "{} has a column {name}, which is where a file flow names each row's file",
                        table.file.name
                    ))
                    .hint("give that column another heading"));
                }
                admit_position(self.columns.get_index_of(&name.to_lowercase()).unwrap_or(self.columns.len()))?;
                self.columns.entry(name.to_lowercase()).or_insert_with(|| unknown(name)).parts.push((index, at));
            }
        }
        // With its columns known, a read of empty files meets the guards.
        if self.columns.is_empty() {
            self.columns = earlier.columns.iter().map(|(name, _)| (name.to_lowercase(), unknown(name))).collect();
        }
        if self.columns.is_empty() {
            return Err(Error::failed(format!("{} is empty, so its columns are unknown", self.tables[0].file.name)));
        }
        Ok(())
    }

    pub fn parts<'a>(&'a self, column: &'a Merged) -> impl Iterator<Item = (&'a Table, &'a FileColumn)> + Clone {
        column.parts.iter().map(|(table, at)| (&self.tables[*table], &self.tables[*table].columns[*at]))
    }

    pub fn described(&self) -> Vec<SourceColumn> {
        let own = self.columns.values().map(|column| (&*column.name, column.ty.clone()));
        let described = own.chain([(FileSet::NAME_COLUMN, Some(ColumnType::Text))]).map(|(name, ty)| SourceColumn {
            name: name.to_owned(),
            shape: ty.map_or(TypeSpec::Any, TypeSpec::Fixed),
            native: SourceColumn::IN_FILES.to_owned(),
        });
        described.collect()
    }

    pub fn inventory(&self) -> Inventory {
        let column = |Merged { name, ty, .. }: &Merged| {
            (name.clone(), ty.as_ref().filter(|_| !self.set.is_typed(name)).map(ColumnType::to_string))
        };
        let files = self.tables.iter().map(|table| table.file.name.clone()).collect();
        Inventory { files, columns: self.columns.values().map(column).collect() }
    }

    /// A warning if the column is text, though most of its values are not.
    pub fn note_on_text(&self, column: &Merged) -> Option<String> {
        let count = |family: Family| self.parts(column).map(|(_, part)| part.tally[family as usize].0).sum::<u64>();
        let usual = [Family::Truth, Family::Time, Family::Number].into_iter().max_by_key(|family| count(*family))?;
        let is_usual = count(usual) * 2 >= Family::ALL.into_iter().map(count).sum() && count(Family::Code) == 0;
        if column.ty != Some(ColumnType::Text) || self.set.is_typed(&column.name) || !is_usual {
            return None;
        }
        let (table, odd) = self.parts(column).find_map(|(table, part)| {
            let others = Family::ALL.into_iter().filter(|family| *family != usual);
            Some((
                table,
                others.filter_map(|family| part.tally[family as usize].1.as_ref()).min_by_key(|first| first.row)?,
            ))
        })?;
        Some(messages::mostly_typed(&self.set, &column.name, usual, &table.file, odd))
    }
}

/// A column keeps the type of the last load, as a table's would, unless it needs a wider one.
fn type_of(parts: &[&FileColumn], kept: Option<ColumnType>) -> Option<ColumnType> {
    let all = |of: fn(&FileColumn) -> Option<ColumnType>, first: Option<ColumnType>| {
        first.into_iter().chain(parts.iter().filter_map(|part| of(part))).reduce(|a, b| holding_both(&a, &b))
    };
    fn has(part: &FileColumn, family: Family) -> bool {
        part.tally[family as usize].0 > 0
    }
    let mut found = all(|part| part.declared.clone(), None);
    let is_declared = found.is_some();
    found = all(|part| part.numbers.clone(), found);
    found = all(|part| part.times.clone(), found);
    found = all(|part| has(part, Family::Truth).then_some(ColumnType::Boolean), found);
    found = all(|part| (has(part, Family::Text) || has(part, Family::Code)).then_some(ColumnType::Text), found);
    match (kept, found) {
        (Some(ColumnType::Text), _) => Some(ColumnType::Text),
        // The values that do not fit become bad rows.
        (Some(kept), Some(ColumnType::Text)) if !is_declared => match kept {
            _ if kept.is_number() => all(|part| part.numbers.clone(), Some(kept)),
            ColumnType::Boolean => Some(kept),
            _ => all(|part| part.times.clone(), Some(kept)),
        },
        (Some(kept), Some(found)) => {
            Some(holding_both(&kept, &found)).filter(|both| *both != ColumnType::Text).or(Some(found))
        }
        (kept, found) => kept.or(found),
    }
}
