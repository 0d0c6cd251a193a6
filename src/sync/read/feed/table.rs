//! A feed that is a table or a query at the source.

use super::continuity::add_witnesses;
use super::log::{Log, Look, padded};
use crate::config::{OnBadRow, Op, Origin, Relation, Selection};
use crate::model::template::LAST_DATA_POINT;
use crate::model::{ColumnType, Error, Result, TypeSpec, Value, find_name};
use crate::source::{Problem, Reader, SourceColumn, Spelling, Wanted};
use crate::sync::plan::watermark::look_back;
use crate::sync::plan::{Field, Layout, ReadRange};
use crate::sync::read::configure::configure;
use crate::sync::read::extractor::Extractor;
use crate::sync::read::link::{Link, connect};
use crate::sync::run::Run;
use crate::sync::stage::{Events, FeedProgress};
use crate::warehouse::{FlowState, FlowTable};

pub struct TableFeed<'a> {
    /// Only a flow with no source table has a connection for its feed alone.
    reader: Option<Link<'a>>,
    log: Log<'a>,
}

fn pick<'r>(own: &'r mut Option<Link<'_>>, extractor: Option<&'r mut Extractor<'_>>) -> Result<&'r mut dyn Reader> {
    match own.as_deref_mut().or(extractor.and_then(|extractor| extractor.reader.as_deref_mut())) {
        Some(reader) => Ok(reader),
        None => Err(Error::usage("a feed table needs a `source`")),
    }
}

impl<'a> TableFeed<'a> {
    pub fn open(
        run: &'a Run<'a>,
        relation: &'a Relation,
        [op, position]: [&String; 2],
        codes: &'a [(String, Op)],
        spellings: &[Spelling],
        extractor: Option<&mut Extractor<'a>>,
    ) -> Result<(Self, Layout)> {
        let (context, flow) = (run.context, run.flow);
        let mut variables = match &extractor {
            Some(extractor) => extractor.variables(&ReadRange::Everything)?,
            None => configure(context, flow)?.untyped_variables(),
        };
        variables.insert(LAST_DATA_POINT.to_owned(), Value::Null);
        let mut reader = match &flow.origin {
            Origin::FeedOnly { source: Some(source) } => Some(connect(context, source)?),
            _ => None,
        };
        let layout = extractor.as_ref().map(|extractor| extractor.layout.clone());
        let described = pick(&mut reader, extractor)?.describe(relation, &variables);
        let columns = described.map_err(|error| error.context("the feed"))?.unwrap_or_default();
        let names: Vec<&str> = columns.iter().map(|column| column.name.as_str()).collect();
        let find =
            |setting: &str, name: &str| find_name("column", name, &names).map_err(|error| error.context(setting));
        let (op, position) = (&columns[find("changes.op", op)?], &columns[find("changes.position", position)?]);

        let is_of_row = |column: &&SourceColumn| {
            let (Selection::Only(listed) | Selection::AllBut(listed)) = &flow.selection;
            ![op, position].contains(column)
                || flow.key.iter().chain(listed).any(|name| name.eq_ignore_ascii_case(&column.name))
        };
        let layout =
            layout.map_or_else(|| Layout::new(flow, Some(columns.iter().filter(is_of_row).cloned().collect())), Ok)?;
        let mut fields = Vec::new();
        for field in &layout.fields {
            match find("the feed lacks part of the key", field.source_name()) {
                Ok(at) => {
                    let wanted = Wanted { column: columns[at].clone(), shape: field.wanted.shape.clone() };
                    fields.push(Field { wanted, ..field.clone() });
                }
                Err(error) if layout.key.iter().any(|key| key.name == field.name) => return Err(error),
                Err(_) => {
                    run.warn(format!("the feed has no column {}, so events do not change it", field.source_name()))
                }
            }
        }
        let row_width = fields.len();
        let [op, position] = [(op, "__mp_code"), (position, "__mp_written")].map(|(column, name)| {
            fields.iter().position(|field| field.wanted.column == *column).unwrap_or_else(|| {
                let wanted = Wanted { column: column.clone(), shape: column.shape.clone() };
                fields.push(Field { wanted, name: name.to_owned(), forced: false });
                fields.len() - 1
            })
        });
        // Stored positions are spelled by their type, so the values must not decide it.
        if let Wanted { column, shape: shape @ TypeSpec::FineTimestamp { .. } } = &mut fields[position].wanted {
            *shape = TypeSpec::Fixed(ColumnType::TimestampNs);
            column.shape = shape.clone();
        }
        let (key, padded) = (layout.key.clone(), padded(&layout, spellings).map(str::to_owned).collect());
        let log = Log { run, relation, codes, variables, fields, row_width, op, position, key, padded };
        Ok((Self { reader, log }, layout))
    }

    pub fn read(
        &mut self,
        table: &FlowTable<'_>,
        extractor: Option<&mut Extractor<'a>>,
        last: Option<&FlowState>,
    ) -> Result<Result<Events<'a>, String>> {
        let (log, reader) = (&self.log, pick(&mut self.reader, extractor)?);
        let old = last.and_then(|state| state.watermark.clone());
        let since = old.as_ref().map(|old| look_back(old, log.run.flow.lookback)).transpose()?;
        let look = log.look(reader, since.as_ref(), None)?;
        let mut witnesses = log.witnesses(last.and_then(|state| state.observations.get(FeedProgress::TABLE)));
        if let (Some(old), Some(since)) = (&old, &since) {
            log.require_same_length(reader, look.events.reached.as_ref().unwrap_or(old))?;
            if let Some(sign) = log.went_back(reader, table, &look, [old, since], &mut witnesses)? {
                return Ok(Err(sign));
            }
        } else {
            log.newcomers(reader, look.events.reached.as_ref(), &mut witnesses.tally)?;
        }
        let Look { events, mut staged, .. } = look;
        add_witnesses(&mut witnesses, &events)?;
        if last.is_some() {
            events.drop_known(table)?;
        }
        if log.run.flow.on_bad_row == OnBadRow::Fail
            && let Some((event, problem)) = events.first_problem()?
        {
            return Err(bad_event(&event, &problem));
        }
        (staged.rows, staged.bad) = events.split()?;
        staged.fields.truncate(log.row_width);
        let progress = FeedProgress::Table { events, old, witnesses };
        Ok(Ok(Events { staged, in_order: false, has_unsure: false, progress }))
    }

    /// The events that the next run's lookback meets are noted, to tell them from late commits.
    pub fn skip(&mut self, extractor: &mut Extractor<'a>) -> Result<FeedProgress<'a>> {
        let (log, reader) = (&self.log, pick(&mut self.reader, Some(extractor))?);
        let since = log.end(reader)?.map(|end| look_back(&end, log.run.flow.lookback)).transpose()?;
        let (events, mut witnesses) = (log.look(reader, since.as_ref(), None)?.events, log.witnesses(None));
        add_witnesses(&mut witnesses, &events)?;
        log.newcomers(reader, events.reached.as_ref(), &mut witnesses.tally)?;
        Ok(FeedProgress::Table { events, old: None, witnesses })
    }
}

fn bad_event(event: &str, problem: &str) -> Error {
    let Ok(Problem { column, value, reason, .. }) = serde_json::from_str(problem) else {
        return Error::failed(problem);
    };
    Error::failed(format!("column {column}, the event for the key {event}: the value {value:?} {reason}"))
        .hint("to apply the other events and list this one, set on_bad_row: reject")
}
