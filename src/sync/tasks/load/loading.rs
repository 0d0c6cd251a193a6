//! Taking a load's staged rows into its table.

use super::{going_back, quiet};
use crate::config::{Load, Origin, Write};
use crate::model::{Column, ColumnType, Error, Mode, Result, Value};
use crate::sync::apply::{TableWriter, columns};
use crate::sync::compare::{absent, copies, lacking, require_readable_keys};
use crate::sync::plan::going_back::{Tally, by_clock};
use crate::sync::plan::load::LoadPlan;
use crate::sync::plan::watermark::Reached;
use crate::sync::plan::{Baseline, ReadRange, watermark};
use crate::sync::read::Extractor;
use crate::sync::run::Run;
use crate::sync::stage::Staged;
use crate::sync::tasks::source_table;
use crate::warehouse::{Condition, FlowState, Why, compare, rejects, tombstones};

pub struct Loading<'a> {
    pub run: &'a Run<'a>,
    pub writer: TableWriter<'a>,
    pub extractor: Extractor<'a>,
    pub plan: LoadPlan,
    pub staged: Staged<'a>,
    /// The table is known to hold the staged rows as they are, and the watermark stays.
    pub is_quiet: bool,
}

pub fn new_columns(staged: &Staged<'_>, last: &FlowState) -> Vec<String> {
    let is_new = |name: &String| !last.columns.iter().any(|known| known.eq_ignore_ascii_case(name));
    staged.column_names().into_iter().filter(is_new).collect()
}

impl Loading<'_> {
    fn is_keyed(&self) -> bool {
        !self.run.flow.key.is_empty()
    }

    fn cursor(&self) -> Option<&Column> {
        self.extractor.layout.cursor.as_ref().and_then(|cursor| self.staged.rows.column(&cursor.name))
    }

    /// Makes the staged rows fit to be written: typed, within the period, one to a key.
    pub fn prepare(&mut self) -> Result<()> {
        let is_transform = matches!(self.run.flow.origin, Origin::Warehouse { .. });
        self.writer.follows_source = is_transform && self.plan.write == Write::Replace && !self.writer.is_shared();
        columns::fit(&mut self.writer, &mut self.staged)?;
        self.extractor.learn_types(&self.staged.rows);
        if let (ReadRange::Since(start), Some(state)) = (&mut self.plan.range, &mut self.writer.state) {
            *start = self.extractor.as_cursor(start.clone());
            state.watermark = state.watermark.take().map(|watermark| self.extractor.as_cursor(watermark));
        }
        let mut read = self.staged.read;
        if let (ReadRange::Period(period), Some(window)) = (&self.plan.range, &self.extractor.layout.window) {
            let within = self.extractor.condition(&self.plan.range)?;
            if !self.staged.filtered {
                read -= self.staged.rows.retain(&within)?;
            }
            let name = &window.name;
            if !self.is_keyed()
                && let Some(stray) = self.staged.rows.outside(name, &within)?
            {
                return Err(Error::failed(format!(
                    "the source gave rows whose {name} lies outside {period}, such as {stray}"
                ))
                .hint("without a key each run would add them again: filter the query on window_column, or set `key`"));
            }
        }
        self.run.outcome().counts.read = read;
        self.is_quiet = quiet::is_quiet(&self.writer, &self.extractor, &self.plan, &self.staged)?;
        if self.is_quiet {
            return Ok(());
        }
        self.staged.settle_repeats(self.run, &self.writer.table, &self.extractor.layout)
    }

    pub fn highest_cursor(&self, ceilings: &[Value], old_watermark: Option<&Value>) -> Result<Option<Value>> {
        if self.is_quiet {
            return Ok(self.writer.state.as_ref().and_then(|state| state.watermark.clone()));
        }
        let rows = self.staged.all();
        let Some(column) = self.cursor() else { return Ok(None) };
        watermark::check_cursor(&column.name, &column.ty)?;
        let cursor = self.staged.rows.columns_named(&self.extractor.layout.cursor_names());
        cursor.iter().skip(1).try_for_each(|column| watermark::check_tiebreaker(&column.name, &column.ty))?;
        for (at, Column { name, .. }) in cursor.iter().enumerate().filter(|(_, column)| column.ty == ColumnType::Text) {
            let time = if at > 0 { rows.unpadded_time(name)? } else { None };
            if let Some(text) = time.or(rows.misordered_text(name, at == 0)?) {
                return Err(watermark::misordered(name, &text, at > 0));
            }
        }
        let old = old_watermark.filter(|_| self.plan.range != ReadRange::Everything);
        let highest = rows.watermark(column, ceilings, old.map(Value::leading))?;
        // A lookback of the wrong kind should fail now, not at the first unattended run.
        highest.as_ref().map(|watermark| watermark::look_back(watermark, self.run.flow.lookback)).transpose()?;
        highest.map(|first| rows.with_tiebreakers(&cursor, first)).transpose()
    }

    /// What shows that the source went back, if anything does. `highest` is the highest cursor just read.
    pub fn sign_of_going_back(&mut self, highest: Option<Value>, ceilings: &[Value]) -> Result<Option<String>> {
        let Self { run, writer, extractor, plan, staged, is_quiet } = self;
        let old = writer.state.as_ref().and_then(|state| state.watermark.clone());
        let reached = Reached { highest, is_full: plan.mode == Mode::Full, is_incomplete: false };
        let next = watermark::next(old.clone(), reached, |a, b| run.tx.is_below(a, b))?;
        if plan.range == ReadRange::Everything {
            writer.observations.set(going_back::TALLY, Tally::default());
        }
        let newcomers = going_back::newcomers(writer, extractor, staged, next.as_ref(), *is_quiet)?;
        let (ReadRange::Since(start), Some(old), false) = (&plan.range, old, staged.has_gaps) else { return Ok(None) };
        match by_clock(start, ceilings)
            .or_else(|| going_back::by_newcomers(writer, newcomers, &watermark::anchor(&old, run.flow.lookback)))
        {
            None if !*is_quiet => going_back::by_rows(writer, extractor, &staged.rows, start, &old),
            sign => Ok(sign),
        }
    }

    pub fn write(&mut self) -> Result<()> {
        if self.is_quiet {
            self.writer.lacks_rejects = true;
            return Ok(());
        }
        if !self.writer.table.exists() {
            self.run.outcome().replaced = true;
            // The rows were staged in the table's place.
            self.writer.found(&self.staged.rows)?;
            self.writer.note_rejects(&self.staged, &self.extractor.layout)?;
            return self.writer.apply(&compare::all_new(&self.writer.table, self.staged.rows.count()?)?);
        }
        self.follow_changes()?;
        let (table, scope) = (&self.writer.table, self.extractor.condition(&self.plan.range)?);
        let had_rejects = rejects::count(table)? > 0;
        if had_rejects && self.plan.range == ReadRange::Everything {
            rejects::clear(table)?;
        } else if had_rejects {
            rejects::clear_nameless(table, &scope)?;
        }
        if had_rejects || self.staged.bad.is_some() {
            self.writer.note_rejects(&self.staged, &self.extractor.layout)?;
        }

        let predicate = if self.plan.takes_predicate { self.extractor.predicate(&self.plan.range)? } else { None };
        let replaced = matches!(self.plan.write, Write::Replace | Write::ReplaceWindow).then(|| scope.clone());
        self.run.outcome().replaced = self.writer.state.is_none() || (replaced.is_some() && predicate.is_none());
        // The guards weigh what leaves against the period, or else against the flow's whole table.
        let weighed = if self.plan.mode == Mode::Window { scope } else { Condition::All };
        let live = match (&predicate, &replaced) {
            (None, None) => 0,
            (Some(predicate), _) => table.count_live(&Condition::Either(Box::new([weighed, predicate.clone()])))?,
            (None, Some(_)) => table.count_live(&weighed)?,
        };
        let read_all = matches!(self.plan.mode, Mode::Full | Mode::Diff) && self.staged.asked.is_none();
        self.writer.baseline = Baseline { live, read_nothing: read_all && self.staged.read == 0 };
        if !self.is_keyed() {
            let removable = predicate.or(replaced).unwrap_or(Condition::Nothing);
            return self.writer.apply(&copies(&self.staged, table, &removable, &self.recent()?)?.changes(table)?);
        }
        self.write_keyed(predicate, replaced)?;
        if had_rejects { source_table::retry_rejects(&mut self.writer, &mut self.extractor) } else { Ok(()) }
    }

    /// Deals with a key or columns that are not those of the last load.
    fn follow_changes(&mut self) -> Result<()> {
        let Some(state) = self.writer.state.clone() else { return Ok(()) };
        let (run, rows) = (self.run, &self.staged.rows);
        let (kept, dropped): (Vec<String>, Vec<String>) =
            state.columns.iter().cloned().partition(|name| rows.column(name).is_some());
        for name in dropped.iter().filter(|name| self.writer.table.column(name).is_some()).collect::<Vec<_>>() {
            if self.writer.follows_source {
                self.writer.table.drop_column(name)?;
            } else {
                run.warn(format!(
                    "the column {name} is no longer read; it stays in the table with the values that it had"
                ));
            }
        }
        let (table, new) = (&self.writer.table, new_columns(&self.staged, &state));
        // An upsert fills new columns by itself, but it needs the key to find the rows.
        let by = if state.key.is_empty() { &kept } else { &state.key };
        let needs_fill = !self.is_keyed() || self.plan.write == Write::Append || self.writer.key_changed();
        if needs_fill && !new.is_empty() && !by.is_empty() && by.iter().all(|name| rows.column(name).is_some()) {
            let replaces_all = run.flow.load == Load::Full && run.flow.write == Write::Replace;
            if let Some(bad) = self.staged.bad.as_ref().filter(|_| !self.is_keyed() && !replaces_all)
                && compare::may_hold(table, bad, by)?
            {
                return Err(Error::failed(format!(
                    "a stored row cannot be given the new column {}, since it now has a bad value; without a key it would later be added again",
                    new.join(", ")
                ))
                .hint("set on_bad_row: fail to see the value, then mend it or keep it as text with `types`"));
            }
            self.writer.apply(&compare::fill(table, rows, by, &new)?)?;
        }
        if self.writer.key_changed() {
            tombstones::clear(table)?;
        }
        if self.writer.key_changed() && self.is_keyed() {
            if !state.key.is_empty() && !self.writer.follows_source {
                return columns::require_distinct_keys(run, table, &run.flow.name);
            }
            let mut changes = compare::keep_newest(table, compare::repeated_keys(table)?)?;
            // A transform's table is replaced whole anyway.
            changes.leaving.take_if(|_| !state.key.is_empty());
            self.writer.baseline.live = table.count_live(&Condition::All)?;
            self.writer.apply(&changes)?;
        }
        Ok(())
    }

    /// The stored rows that an incremental run's rows may be equal to.
    fn recent(&self) -> Result<Condition> {
        match (&self.plan.range, self.cursor()) {
            (ReadRange::Since(_), Some(cursor)) => self.staged.rows.since_lowest(cursor),
            _ => Ok(Condition::All),
        }
    }

    fn write_keyed(&mut self, predicate: Option<Condition>, replaced: Option<Condition>) -> Result<()> {
        let (table, rows) = (&self.writer.table, &self.staged.rows);
        let picked = predicate.map(|predicate| table.live_keys(&predicate)).transpose()?;
        let leaving = match (&picked, replaced) {
            (Some(picked), _) => Some((lacking(&self.staged, picked)?, Why::Predicate)),
            (None, Some(scope)) => Some((absent(&self.staged, table, &scope)?, Why::Absent)),
            (None, None) => None,
        };
        if leaving.is_some() {
            require_readable_keys(&self.staged, &self.extractor.layout)?;
        }
        if self.plan.write == Write::Append {
            compare::drop_live_keys(table, rows, picked.as_ref())?;
        }
        let cursor =
            if self.plan.range == ReadRange::Everything { Vec::new() } else { self.extractor.layout.cursor_names() };
        let (changes, older) = compare::newer_upserts(table, rows, &self.recent()?, &cursor)?;
        self.writer.apply(&changes)?;
        if let Some(keys) = older {
            // Only all versions of a key tell an outdated one from an edit that was backdated.
            source_table::refresh(&mut self.writer, &mut self.extractor, &keys)?;
        }
        if let Some((mut keys, why)) = leaving {
            // A row that did not come may only have moved: out of the period, or behind the scan.
            let may_miss = self.extractor.reader.as_ref().is_some_and(|reader| reader.may_miss_rows());
            let is_in_doubt = self.plan.mode == Mode::Window || may_miss;
            let doubted = if may_miss { keys.count()? } else { 0 };
            if is_in_doubt && why == Why::Absent {
                keys = source_table::refresh(&mut self.writer, &mut self.extractor, &keys)?;
            } else if is_in_doubt {
                let period = self.extractor.condition(&self.plan.range)?;
                let within = keys.found_in(&self.writer.table.live_keys(&period)?)?;
                let gone = source_table::refresh(&mut self.writer, &mut self.extractor, &within)?;
                keys = keys.except(&within)?.union(&gone)?;
            }
            self.writer.found_missed = doubted > 0 && keys.count()? < doubted;
            self.writer.apply(&compare::soft_deletes(&keys, why)?)?;
        }
        Ok(())
    }
}
