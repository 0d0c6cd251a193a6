//! A feed of JSON Lines files.

use std::path::Path;

use crate::config::{FeedFormat, OnBadRow};
use crate::model::words::unquoted;
use crate::model::{Column, ColumnType, Error, Result, TypeSpec, Value};
use crate::source::feed::{self, Bookmark, Columns, Delivery, Files, Memory, Passage, Slot};
use crate::source::{Spelling, Summary};
use crate::sync::plan::layout::{Field, Layout, admit_new_columns, refuse_constant, wanted};
use crate::sync::run::Run;
use crate::sync::stage::{Events, FeedProgress, Staged, Stager, masked};
use crate::warehouse::feed::file_progress;
use crate::warehouse::{FlowState, Reshaped, StagingTarget};

pub struct FileFeed<'a> {
    pub run: &'a Run<'a>,
    pub pattern: &'a Path,
    pub format: FeedFormat,
    pub only: Option<&'a str>,
    pub layout: Layout,
    /// One for each of its fields, if there is a source table.
    pub spellings: Vec<Spelling>,
    pub memory: Memory,
}

impl<'a> FileFeed<'a> {
    fn pass<T>(
        &self,
        last: Option<&FlowState>,
        go: impl FnOnce(&Files<'_>) -> Result<(T, Passage)>,
    ) -> Result<(T, FeedProgress<'a>)> {
        let (run, from_start) = (self.run, last.is_none());
        let stored = if from_start { Vec::new() } else { file_progress(run.tx, &run.flow.name)? };
        let bookmark = |(path, bytes, lines, signature)| Bookmark { path, bytes, lines, signature };
        let mut memory = self.memory.clone();
        if from_start {
            (memory.table, memory.latest, memory.places) = (None, None, Vec::new());
            memory.since = Some(run.began.timestamp().as_microsecond());
        }
        let (result, passage) = go(&Files {
            pattern: self.pattern,
            base: &run.context.settings.dir,
            format: self.format,
            only: self.only,
            bookmarks: &stored.into_iter().map(bookmark).collect::<Vec<_>>(),
            highest: last.and_then(|state| state.watermark.as_ref()).map(Value::to_string).as_deref(),
            memory: &memory,
            key: run.context.settings.mask_key.as_ref().filter(|_| !run.flow.masks.is_empty()),
            cancel: run.context.cancel,
        })?;
        passage.warnings.iter().for_each(|warning| run.warn(warning));
        Ok((result, FeedProgress::Files { passage, from_start }))
    }

    /// An earlier version kept no memory, so the lines that it read must tell the feed's table and clock.
    fn recall(&mut self, last: Option<&FlowState>) -> Result<()> {
        if let (Some(state), None) = (last, self.memory.since) {
            let (memory, _) = self.pass(last, |files| Ok((files.recall()?, Passage::default())))?;
            self.memory = Memory { since: Some(state.loaded_at.as_microsecond()), ..memory };
        }
        Ok(())
    }

    /// The source table speaks for itself, so its events may have taken another name.
    pub fn skip(&mut self, last: Option<&FlowState>) -> Result<FeedProgress<'a>> {
        self.recall(last)?;
        let table = self.memory.table.take().filter(|_| last.is_some());
        let (_, progress) = self.pass(last, |files| {
            let mut passage = files.skip()?;
            passage.memory.table = passage.memory.table.or(table);
            Ok(((), passage))
        })?;
        Ok(progress)
    }

    pub fn read(&mut self, known: &[String], last: Option<&FlowState>) -> Result<Events<'a>> {
        self.recall(last)?;
        let (run, layout) = (self.run, &self.layout);
        let columns = Columns {
            wanted: &wanted(&layout.fields),
            spellings: &self.spellings,
            key: &wanted(&layout.key),
            discover_except: layout.discover_except.as_deref(),
            keeps_bad_lines: run.flow.on_bad_row == OnBadRow::Reject,
        };
        let mut stager =
            Stager::new(run, StagingTarget::Temporary, feed::header().into_iter().map(Field::fixed).collect())?;
        let mut staged_slots = 0;
        stager.expect(None);
        let (mut delivery, progress) = self.pass(last, |files| {
            files.read(&columns, &mut |batch, slots| {
                for (index, slot) in slots.iter().enumerate().skip(staged_slots) {
                    stager.add_field(slot_field(index, slot))?;
                }
                staged_slots = slots.len();
                stager.take(batch)
            })
        })?;

        if let (true, FeedProgress::Files { passage, .. }) = (delivery.is_misread, &progress) {
            self.memory.is_base64.clone_from(&passage.memory.is_base64);
            return self.read(known, last);
        }
        let is_masked = layout.is_masked(run.flow);
        delivery
            .warnings
            .iter()
            .for_each(|warning| run.warn(if is_masked { unquoted(warning) } else { warning.clone() }));

        let fields = fields(layout, &delivery, known);
        if layout.discover_except.is_some() {
            admit_new_columns(fields.iter(), known)?;
            fields.iter().try_for_each(|field| refuse_constant(run.flow, &field.name))?;
        }
        for (column, field) in fields.iter().enumerate() {
            if delivery.slots.iter().all(|(slot, _)| slot.column != column) {
                let (name, shape) = (field.source_name().to_owned(), field.wanted.shape.clone());
                delivery.slots.push((Slot { column, name, shape }, field.fixed_type().cloned()));
            }
        }
        for (index, (slot, _)) in delivery.slots.iter().enumerate().skip(staged_slots) {
            stager.add_field(slot_field(index, slot))?;
        }
        let mut staged = Staged { fields: Vec::new(), read: delivery.lines, ..stager.finish(Summary::default())? };
        for (slot, ty) in delivery.slots.iter_mut().filter(|(slot, _)| run.flow.mask_of(&slot.name).is_some()) {
            (slot.shape, *ty) = (TypeSpec::Fixed(ColumnType::Text), ty.as_ref().map(|_| ColumnType::Text));
        }
        let united = fields
            .into_iter()
            .map(|field| masked(run.flow, field))
            .enumerate()
            .map(|(column, field)| unite(&mut staged, &delivery, column, field));
        let united = united.collect::<Result<Vec<_>>>()?;
        std::iter::once(&mut staged.rows).chain(&mut staged.bad).try_for_each(|rows| rows.reshape(&united))?;
        Ok(Events { staged, in_order: delivery.in_order, has_unsure: delivery.has_unsure, progress })
    }
}

fn slot_field(index: usize, slot: &Slot) -> Field {
    let ty = slot.shape.fixed_type().cloned().unwrap_or(ColumnType::Text);
    Field { name: format!("__mp_slot{index}_"), ..Field::fixed(Column { name: slot.name.clone(), ty }) }
}

/// The columns that the events have, then those that the config names or earlier events had.
fn fields(layout: &Layout, delivery: &Delivery, known: &[String]) -> Vec<Field> {
    let mut fields: Vec<Field> = Vec::new();
    for (name, place) in &delivery.columns {
        let mut field = place.map_or_else(|| Field::discovered(name, &fields), |place| layout.fields[place].clone());
        // The config may spell a column in another case than the feed does.
        if layout.discover_except.is_some() && field.name.eq_ignore_ascii_case(name) {
            field.name.clone_from(name);
            field.wanted.column.name.clone_from(name);
        }
        fields.push(field);
    }
    for field in layout.fields.iter().cloned().chain(layout.still_taken(known).map(|name| Field::discovered(name, &[])))
    {
        if !fields.iter().any(|other| other.name.eq_ignore_ascii_case(&field.name)) {
            fields.push(field);
        }
    }
    fields
}

/// Plans one staged column of a column's slots, in a type that holds them all.
fn unite(staged: &mut Staged<'_>, delivery: &Delivery, column: usize, mut field: Field) -> Result<Reshaped> {
    let slots = || delivery.slots.iter().enumerate().filter(|(_, (slot, _))| slot.column == column);
    let mut ty: Option<ColumnType> = None;
    for next in slots().filter_map(|(_, (_, ty))| ty.as_ref()) {
        let earlier = ty.as_ref().unwrap_or(next);
        ty = Some(earlier.widen(next).ok_or_else(|| {
            Error::failed(format!("the column {} arrives as {earlier}, and later as {next}", field.name))
                .hint(format!("choose a type that holds both, such as types: {{ {}: VARCHAR }}", field.name))
        })?);
    }
    let parts: Vec<String> = slots().map(|(index, (slot, _))| slot_field(index, slot).name).collect();
    let is_settled = parts.len() > 1 || slots().any(|(_, (slot, _))| slot.shape.fixed_type().is_some());
    let settled = ty.as_ref().filter(|_| is_settled);
    let column = Column { name: field.name.clone(), ty: settled.cloned().unwrap_or(ColumnType::Text) };
    if let Some(ty) = settled.filter(|_| field.wanted.shape.format().is_none()) {
        field.wanted.shape = TypeSpec::Fixed(ty.clone());
    }
    staged.fields.push((field, ty));
    Ok(Reshaped { parts, column })
}
