//! Reads of a feed table's rows.

use crate::config::{Op, Relation};
use crate::model::template::LAST_DATA_POINT;
use crate::model::{Column, ColumnType, Result, Value, Variables, quote_name};
use crate::source::{Filter, Read, Reader, Spelling};
use crate::sync::plan::formatted;
use crate::sync::plan::watermark::{ceilings, check_cursor};
use crate::sync::plan::{Field, Layout, range, wanted};
use crate::sync::read::extractor::uses_variable;
use crate::sync::run::Run;
use crate::sync::stage::{Staged, Stager};
use crate::warehouse::events::{FeedTable, StagedEvents, misordered};
use crate::warehouse::{Condition, Rows, StagingTarget};

pub struct Log<'a> {
    pub run: &'a Run<'a>,
    pub relation: &'a Relation,
    pub codes: &'a [(String, Op)],
    pub variables: Variables,
    /// The row's columns, then the op and the position unless they are among those.
    pub fields: Vec<Field>,
    pub row_width: usize,
    pub op: usize,
    pub position: usize,
    pub key: Vec<Field>,
    pub padded: Vec<String>,
}

/// One read of a log.
pub struct Look<'a> {
    pub events: StagedEvents<'a>,
    /// Its rows have become the events, so it only tells their columns.
    pub staged: Staged<'a>,
    /// The source's time, unless the position is known to hold none.
    pub ceilings: Vec<Value>,
}

/// The columns that the source table gives without their trailing spaces.
pub fn padded<'l>(layout: &'l Layout, spellings: &[Spelling]) -> impl Iterator<Item = &'l str> {
    let fields = layout.fields.iter().zip(spellings);
    fields.filter(|(_, spelling)| **spelling == Spelling::Padded).map(|(field, _)| field.name.as_str())
}

impl<'a> Log<'a> {
    fn variables(&self, since: Option<&Value>) -> Variables {
        let ty = self.fields[self.position].fixed_type().unwrap_or(&ColumnType::BIGINT);
        let mut variables = self.variables.clone();
        variables.extend(range::variables(since, ty, &(None, None), &ColumnType::Date));
        let position = &self.fields[self.position];
        if let Some((format, value)) = position.wanted.shape.format().zip(variables.get_mut(LAST_DATA_POINT)) {
            *value = formatted::spell(value, LAST_DATA_POINT, position, format, false);
        }
        variables
    }

    pub fn end(&self, reader: &mut dyn Reader) -> Result<Option<Value>> {
        reader.highest(self.relation, &self.variables(None), &self.fields[self.position].wanted)
    }

    /// The source may give more rows than were asked for.
    fn stage(
        &self,
        reader: &mut dyn Reader,
        fields: &[Field],
        since: Option<&Value>,
        before: Option<&Value>,
    ) -> Result<Staged<'a>> {
        let position = &self.fields[self.position].wanted;
        let from = since.filter(|_| !uses_variable(self.relation, reader.syntax(), LAST_DATA_POINT)).cloned();
        let filter = match (from, before.cloned()) {
            (None, None) => Filter::All,
            (Some(from), None) => Filter::Since { column: position.clone(), from },
            (from, before) => Filter::Between { column: position.clone(), from, before },
        };
        let read = Read {
            relation: self.relation,
            variables: &self.variables(since),
            columns: &wanted(fields),
            filter: &filter,
            key: std::slice::from_ref(position),
            discover_except: None,
        };
        let mut stager = Stager::new(self.run, StagingTarget::Temporary, fields.to_vec())?;
        stager.expect_padding(&self.padded);
        let summary = stager.take_all(|sink| reader.read(&read, sink))?;
        stager.finish(summary)
    }

    /// The positions from `since` on that lie below `before`.
    pub fn positions(&self, reader: &mut dyn Reader, since: Option<&Value>, before: &Value) -> Result<Rows<'a>> {
        let position = &self.fields[self.position];
        let Staged { mut rows, fields, .. } =
            self.stage(reader, std::slice::from_ref(position), since, Some(before))?;
        if let Some(ty) = &fields[0].1 {
            rows.retype(&position.name, ty)?;
            let (column, from, before) = (position.name.clone(), since.cloned(), Some(before.clone()));
            rows.retain(&Condition::Between { column, from, before })?;
        } else {
            rows.retain(&Condition::Nothing)?;
        }
        Ok(rows)
    }

    /// As text, `10` lies below `9`, where no read from the watermark on would meet it.
    pub fn require_same_length(&self, reader: &mut dyn Reader, watermark: &Value) -> Result<()> {
        let Value::Text(text) = watermark else { return Ok(()) };
        if text.starts_with(['0', '1']) || !text.bytes().all(|byte| byte.is_ascii_digit()) {
            return Ok(());
        }
        let [first, end] = [format!("1{}", "0".repeat(text.len())), "2".to_owned()].map(Value::Text);
        let positions = self.positions(reader, Some(&first), &end)?;
        let name = quote_name(&positions.columns[0].name);
        positions.retain(&Condition::Sql(format!("length({name}::VARCHAR) > {}", text.len())))?;
        match positions.sample()?.first() {
            Some(longer) => Err(misordered(self.fields[self.position].source_name(), longer)),
            None => Ok(()),
        }
    }

    /// Reads the events from `since` on. It may leave out those from `before` on.
    pub fn look(&self, reader: &mut dyn Reader, since: Option<&Value>, before: Option<&Value>) -> Result<Look<'a>> {
        let position = &self.fields[self.position];
        if let Some(format) = position.wanted.shape.format()
            && uses_variable(self.relation, reader.syntax(), LAST_DATA_POINT)
        {
            formatted::require_order(LAST_DATA_POINT, position, format)?;
        }
        let mut ceilings = ceilings(position, || reader.clock())?;
        ceilings.extend(reader.committed_up_to(self.relation, &self.variables(None), &position.wanted)?);
        let staged = self.stage(reader, &self.fields, since, before)?;
        let typed =
            staged.fields[self.position].1.clone().map(|ty| Column { name: position.source_name().to_owned(), ty });
        typed.as_ref().map(|Column { name, ty }| check_cursor(name, ty)).transpose()?;
        let names = |fields: &[Field]| fields.iter().map(|field| field.name.clone()).collect::<Vec<_>>();
        let table = FeedTable {
            columns: &names(&self.fields[..self.row_width]),
            key: &names(&self.key),
            padded: &self.padded,
            marks: &self.marks(),
            op: (&self.fields[self.op].name, self.fields[self.op].source_name()),
            position: (&position.name, position.source_name()),
            position_type: typed.as_ref().map_or(&ColumnType::Text, |column| &column.ty),
            source_key: &self.key.iter().map(Field::source_name).collect::<Vec<_>>(),
            codes: self.codes,
            ceilings: &ceilings,
        };
        let events = table.events(&staged.rows, staged.bad.as_ref(), since.filter(|_| typed.is_some()))?;
        Ok(Look { events, staged, ceilings })
    }
}
