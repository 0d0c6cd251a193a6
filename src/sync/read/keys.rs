//! Reading keys, and rows by their keys.

use super::extractor::{Extractor, describe};
use crate::config::Relation;
use crate::model::digest::Digest;
use crate::model::summary::Buckets;
use crate::model::{ColumnType, Error, Result, find_name};
use crate::source::Filter;
use crate::sync::plan::{Field, ReadRange, wanted};
use crate::sync::stage::Staged;
use crate::warehouse::{Rows, StagingTarget};

/// This many keys are always asked for one by one.
const FEW_KEYS: u64 = 2_000;
/// Beyond this many, or a twentieth of the table, reading everything costs less.
const MANY_KEYS: u64 = 100_000;

impl<'a> Extractor<'a> {
    /// The flow's rows with these keys, and perhaps others.
    pub fn rows_with(&mut self, keys: &Rows<'_>) -> Result<Staged<'a>> {
        self.stage(None, &ReadRange::Everything, &self.key_filter(keys)?, StagingTarget::Temporary)
    }

    /// Those of `keys` that the flow's own table or query has, and perhaps others.
    pub fn keys_among(&mut self, keys: &Rows<'_>) -> Result<Staged<'a>> {
        self.list(&self.relation.clone(), &self.layout.key.clone(), &self.key_filter(keys)?)
    }

    /// All keys, by a hand-written query or else from the flow's own table or query.
    pub fn keys(&mut self, query: Option<&str>) -> Result<Staged<'a>> {
        let relation = query.map_or(self.relation.clone(), |query| Relation::Query(query.to_owned()));
        let fields = if query.is_some() { self.key_fields(&relation)? } else { self.layout.key.clone() };
        self.list(&relation, &fields, &Filter::All)
    }

    /// The keys in these buckets, and perhaps others.
    pub fn keys_in(&mut self, digest: Digest, buckets: Buckets) -> Result<Staged<'a>> {
        self.list(&self.relation.clone(), &self.layout.key.clone(), &Filter::Buckets { digest, buckets })
    }

    /// The key's columns in a hand-written query.
    pub fn key_fields(&mut self, query: &Relation) -> Result<Vec<Field>> {
        let described = describe(self.run, &mut self.reader, query, &self.configured);
        let columns = described.map_err(|error| error.context("sweep query"))?.unwrap_or_default();
        let names: Vec<&str> = columns.iter().map(|column| column.name.as_str()).collect();
        let mut fields = self.layout.key.clone();
        for field in &mut fields {
            let found = find_name("column", field.source_name(), &names).map_err(|error| {
                error.context("sweep query").hint("select each key column under the name that it has in the flow")
            })?;
            field.wanted.column = columns[found].clone();
        }
        Ok(fields)
    }

    /// Refuses a mirror's key that has ceased to be unique. A cursor would keep one row of each, and hide the others.
    pub fn require_unique_key(&mut self) -> Result<()> {
        let flow = self.run.flow;
        if self.layout.cursor.is_none() || !flow.mirror.as_ref().is_some_and(|mirrored| mirrored.trusts_key) {
            return Ok(());
        }
        let (variables, key) = (self.variables(&ReadRange::Everything)?, self.layout.source_key());
        let Some(reader) = &mut self.reader else { return Ok(()) };
        let Some(primary) = reader.key_instead_of(&self.relation, &variables, &key)? else { return Ok(()) };
        let error = Error::failed(format!(
            "the key ({}) is no longer unique at the source, so rows would overwrite each other",
            key.join(", ")
        ));
        let fix = match primary.is_empty() {
            true => "set `key` to the columns that tell the rows apart".to_owned(),
            false => format!("its primary key is now ({0}): set key: [{0}]", primary.join(", ")),
        };
        Err(flow.say_where_to_set("key", error.hint(fix)))
    }

    fn key_filter(&self, keys: &Rows<'_>) -> Result<Filter> {
        let count = keys.count()?;
        let worth_it = count <= FEW_KEYS || (count <= MANY_KEYS && count * 20 <= self.stored()?);
        // Whether two floats are equal depends on who is asked.
        let exact = !keys.columns.iter().any(|column| matches!(column.ty, ColumnType::Float | ColumnType::Double));
        let asks = worth_it && exact && self.looks_up_keys();
        let values = if asks { keys.values()? } else { None };
        Ok(values.map_or(Filter::All, |keys| Filter::Keys { columns: wanted(&self.layout.key), keys }))
    }

    fn list(&mut self, relation: &Relation, key: &[Field], filter: &Filter) -> Result<Staged<'a>> {
        self.stage(Some((relation, key)), &ReadRange::Everything, filter, StagingTarget::Temporary)
    }
}
