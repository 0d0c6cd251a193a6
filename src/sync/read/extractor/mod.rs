//! Reading a flow's rows or keys into staging, from a source or from the warehouse itself.

mod bounds;

use super::configure::{Configured, configure};
use super::link::{Link, connect};
use super::spooled::Spooled;
use super::{query_file, serialized};
use crate::config::{OnBadRow, Origin, Relation};
use crate::model::sql::Syntax;
use crate::model::template::{self, END_DATE, LAST_DATA_POINT, START_DATE};
use crate::model::{ColumnType, Error, ErrorKind, Result, TypeSpec, Variables};
use crate::source::{Filter, Findings, Inventory, Read, SourceColumn, Visibility};
use crate::sync::plan::fine_time::FineTime;
use crate::sync::plan::layout::admit_new_columns;
use crate::sync::plan::range::ReadRange;
use crate::sync::plan::{Field, Layout, formatted, wanted};
use crate::sync::run::Run;
use crate::sync::stage::{Staged, Stager};
use crate::warehouse::{Condition, FlowState, FlowTable, Spool, StagingTarget, fill_variables};

pub struct Extractor<'a> {
    pub(super) run: &'a Run<'a>,
    /// `None` for a transform.
    pub reader: Option<Link<'a>>,
    pub(super) relation: Relation,
    pub(super) configured: Configured,
    pub layout: Layout,
    /// What row security let the login see before any read.
    pub visibility: Option<Visibility>,
    /// While this is set, a read is cross-checked, and leaves its findings here.
    pub findings: Option<Findings>,
    cursor_type: ColumnType,
    window_type: ColumnType,
    /// Where rows tell the columns: those that earlier loads met.
    known: Vec<String>,
    has_table: bool,
    /// Set if a read of everything is to outlast a cut.
    pub(super) spool: Option<Spool>,
}

pub fn uses_variable(relation: &Relation, syntax: Syntax, name: &str) -> bool {
    match relation {
        Relation::Table { filter: None, .. } | Relation::Files(_) => false,
        Relation::Table { filter: Some(sql), .. } | Relation::Query(sql) => template::uses(sql, syntax, name),
        Relation::Request(request) => {
            serde_json::json!([request.path, request.query, request.body]).to_string().contains(&format!("{{{name}}}"))
        }
    }
}

pub fn describe(
    run: &Run<'_>,
    reader: &mut Option<Link<'_>>,
    relation: &Relation,
    configured: &Configured,
) -> Result<Option<Vec<SourceColumn>>> {
    let variables = configured.untyped_variables();
    if let Some(reader) = reader {
        return reader.describe(relation, &variables);
    }
    let columns = run.tx.describe(&transform_sql(relation, &variables)?)?;
    Ok(Some(columns.into_iter().map(|column| Field::fixed(column).wanted.column).collect()))
}

fn transform_sql(relation: &Relation, variables: &Variables) -> Result<String> {
    let Relation::Query(query) = relation else { return Err(Error::usage("a transform needs a query")) };
    fill_variables(query, variables)
}

impl<'a> Extractor<'a> {
    pub fn open(run: &'a Run<'a>, table: &FlowTable<'_>, last: Option<&FlowState>) -> Result<Self> {
        let (context, flow) = (run.context, run.flow);
        run.progress("connecting", 0, None);
        let configured = configure(context, flow)?;
        let (mut reader, relation) = match &flow.origin {
            Origin::Source { source, relation } => (Some(connect(context, source)?), relation.clone()),
            Origin::Warehouse { query, .. } => (None, Relation::Query(query.clone())),
            Origin::FeedOnly { .. } => {
                return Err(Error::usage(format!("{} has only its change feed, and no table to read", flow.name))
                    .hint("give the flow a `source` and a `table`"));
            }
        };
        if let Some(reader) = &mut reader {
            reader.recall(last.and_then(|last| last.observations.get(Inventory::OBSERVATION)).unwrap_or_default());
        }
        let mut described =
            describe(run, &mut reader, &relation, &configured).map_err(|error| query_file::locate(flow, error))?;
        described.iter_mut().flatten().try_for_each(|column| serialized::keep(column, flow, table))?;
        let mut layout = Layout::new(flow, described)?;
        if let Some(reader) = &reader {
            if reader.has_true_times() {
                formatted::spare_true_times(&mut layout);
            }
            formatted::check_variables(&layout, &relation, |name| uses_variable(&relation, reader.syntax(), name))?;
        }

        let type_of = |field: &Option<Field>, unknown: ColumnType| {
            let Some(field) = field else { return unknown };
            let stored = table.column(&field.name).map(|column| &column.ty);
            let number = (field.wanted.shape == TypeSpec::Number).then_some(&ColumnType::BIGINT);
            let fine = FineTime::of(field).map(FineTime::ty);
            field.fixed_type().or(stored).or(number).cloned().or(fine).unwrap_or(unknown)
        };
        let (cursor_type, window_type) =
            (type_of(&layout.cursor, ColumnType::TimestampTz), type_of(&layout.window, ColumnType::Date));
        let known = layout.still_taken(last.map_or(&[], |last| &last.columns)).cloned().collect();
        let has_table = table.exists();
        let visibility =
            reader.as_mut().map_or(Ok(None), |reader| reader.visibility(&relation, &configured.untyped_variables()))?;
        Ok(Self {
            run,
            reader,
            relation,
            configured,
            layout,
            visibility,
            findings: None,
            cursor_type,
            window_type,
            known,
            has_table,
            spool: None,
        })
    }

    /// How many rows the warehouse's table holds.
    pub(super) fn stored(&self) -> Result<u64> {
        if self.has_table { self.run.tx.size_of(&self.run.flow.into) } else { Ok(0) }
    }

    pub fn looks_up_keys(&self) -> bool {
        self.reader.as_ref().is_some_and(|reader| reader.looks_up_keys())
    }

    pub fn rows(&mut self, range: &ReadRange, target: StagingTarget<'_>) -> Result<Staged<'a>> {
        let syntax = self.reader.as_ref().map_or(Syntax::DUCKDB, |reader| reader.syntax());
        let uses = |name| uses_variable(&self.relation, syntax, name);
        let filter = match (range, &self.layout.cursor) {
            (ReadRange::Since(from), Some(cursor)) if !uses(LAST_DATA_POINT) => {
                Filter::Since { column: cursor.wanted.clone(), from: from.clone() }
            }
            (ReadRange::Period(period), _) if !(uses(START_DATE) && uses(END_DATE)) => {
                let (field, (from, before)) = self.period_ends(*period)?;
                Filter::Between { column: field.wanted.clone(), from, before }
            }
            _ => Filter::All,
        };
        let mut staged = self.stage(None, range, &filter, target)?;
        // A format may be too coarse for the period's ends.
        let is_formatted = self.layout.window.as_ref().is_some_and(|field| field.wanted.shape.format().is_some());
        staged.filtered = (filter == Filter::All && !is_formatted) || self.reader.is_none();
        Ok(staged)
    }

    /// Reads as far as the first batch, for a source that cannot be tried in any other way.
    pub fn touch(&mut self) -> Result<()> {
        let (variables, columns) = (self.variables(&ReadRange::Everything)?, wanted(&self.layout.fields));
        let Some(reader) = &mut self.reader else { return Ok(()) };
        let (relation, filter) = (&self.relation, &Filter::All);
        let read = Read { relation, variables: &variables, columns: &columns, filter, key: &[], discover_except: None };
        match reader.read(&read, &mut |_| Err(Error::cancelled())) {
            Err(error) if error.kind == ErrorKind::Cancelled => Ok(()),
            read => read.map(drop).map_err(|error| self.layout.hiding_values(self.run.flow, error)),
        }
    }

    /// Stages the flow's rows, or else only the key that `listing` gives with its relation.
    pub(super) fn stage(
        &mut self,
        listing: Option<(&Relation, &[Field])>,
        range: &ReadRange,
        filter: &Filter,
        target: StagingTarget<'_>,
    ) -> Result<Staged<'a>> {
        let is_whole = listing.is_none() && *filter == Filter::All && *range == ReadRange::Everything;
        let expected =
            (*filter == Filter::All && *range == ReadRange::Everything).then(|| self.stored()).transpose()?;
        let spooled = if is_whole { self.use_spool()? } else { Spooled::Not };
        let (relation, fields) = listing.unwrap_or((&self.relation, &self.layout.fields));
        let (keys_only, variables) = (listing.is_some(), &self.variables(range)?);
        let key = if keys_only { fields } else { &self.layout.key };
        let mut stager = Stager::new(self.run, target, fields.to_vec())?;
        let Some(reader) = &mut self.reader else {
            self.run.progress("transforming", 0, None);
            let condition = if *filter == Filter::All { Condition::All } else { self.condition(range)? };
            let staged = stager.take_query(&transform_sql(relation, variables)?, &condition);
            return staged.map_err(|error| if keys_only { error } else { query_file::locate(self.run.flow, error) });
        };
        stager.expect(expected);
        // In a read of keys, one that is unreadable would look deleted.
        if keys_only || self.run.flow.on_bad_row == OnBadRow::Fail {
            stager.refuse_bad_rows(key);
        }
        let discover_except = self.layout.discover_except.as_deref().filter(|_| !keys_only);
        let read = Read { relation, variables, columns: &wanted(fields), filter, key: &wanted(key), discover_except };
        let summary;
        match &mut self.findings {
            Some(findings) => (summary, *findings) = stager.take_all(|sink| reader.cross_check(&read, sink))?,
            None => summary = stager.take_all(|sink| spooled.read(self.spool.as_mut(), &mut **reader, &read, sink))?,
        }
        let shows_absence = !matches!(range, ReadRange::Since(_)) || self.configured.predicate.is_some();
        if shows_absence
            && self.visibility.is_some()
            && reader.visibility(&self.relation, &self.configured.untyped_variables())? != self.visibility
        {
            return Err(Error::transient("the source's row security changed during the read"));
        }
        // A member that is absent from JSON is NULL.
        for name in self.known.iter().filter(|_| !keys_only) {
            stager.add_field(Field::discovered(name, &[]))?;
        }
        let staged = stager.finish(summary)?;
        if discover_except.is_some() {
            admit_new_columns(staged.fields.iter().map(|(field, _)| field), &self.known)?;
        }
        if matches!(relation, Relation::Request(_)) {
            staged.require_member("key", key)?;
            staged.require_member("window_column", if keys_only { &[] } else { self.layout.window.as_slice() })?;
        }
        Ok(staged)
    }
}
