//! From events to batches.

use std::collections::{BTreeMap, HashMap};

use arrow::array::{Array, AsArray};
use arrow::datatypes::Int64Type;
use arrow::record_batch::RecordBatch;

use super::binlog::RowNumbers;
use super::columns::{Columns, Member, Register, SeenColumn, Slot};
use super::decimals::Decimals;
use super::encoding::{Encoding, Producer};
use super::event::{Event, Fault, Kind};
use super::files::Line;
use super::header::{BEHIND, CARRIED, FILE, HEADER, LINE, OP, ORDER, POSITION, UNSURE};
use super::placeholder::is_placeholder;
use super::spelling::{Spelled, spelled};
use crate::model::{ColumnType, Error, Result, TypeSpec};
use crate::source::Problem;
use crate::source::convert::{Cell, Converter, advice_to_keep};

/// Takes a batch, and the slots that it has. It gives the batch back with its problems as they may be told.
pub type Sink<'s> = &'s mut dyn FnMut(RecordBatch, &[Slot]) -> Result<RecordBatch>;

pub struct Delivery {
    /// The columns that were met, each with its place among the wanted ones if it has one.
    pub columns: Vec<(String, Option<usize>)>,
    /// Each slot with its final type, unless it is open and met only NULLs.
    pub slots: Vec<(Slot, Option<ColumnType>)>,
    pub lines: u64,
    /// No event lies below the one before it.
    pub in_order: bool,
    /// Some event has a value that only the source table can spell.
    pub has_unsure: bool,
    /// Later values showed that earlier ones were misread, so the read must be repeated.
    pub is_misread: bool,
    pub warnings: Vec<String>,
}

pub struct Batches<'a> {
    columns: &'a Columns<'a>,
    sink: Sink<'a>,
    converter: Converter,
    register: Register<'a>,
    /// The names of the files read, by their place.
    files: HashMap<usize, String>,
    carried: Vec<u8>,
    decimals: Decimals,
    row_numbers: RowNumbers,
    last_position: String,
    in_order: bool,
    has_unsure: bool,
    warnings: Vec<String>,
    rows: i64,
    lines: u64,
}

impl<'a> Batches<'a> {
    pub fn new<'s: 'a>(columns: &'a Columns<'a>, decimals: Decimals, sink: Sink<'s>) -> Result<Self> {
        let mut batches = Self {
            columns,
            sink,
            converter: Converter::default(),
            register: Register::new(columns),
            files: HashMap::new(),
            carried: Vec::new(),
            last_position: String::new(),
            decimals,
            row_numbers: RowNumbers::default(),
            in_order: true,
            has_unsure: false,
            warnings: Vec::new(),
            rows: 0,
            lines: 0,
        };
        for (name, ty) in HEADER {
            batches.converter.add_column(name, &TypeSpec::Fixed(ty))?;
        }
        // A table, or a list of columns, also gives their order.
        for wanted in columns.wanted.iter().filter(|_| columns.discover_except.is_none()) {
            if let Some(column) = batches.register.column(&wanted.column.name) {
                batches.register.slot(&mut batches.converter, column, &wanted.shape)?;
            }
        }
        Ok(batches)
    }

    pub fn push(&mut self, line: &Line<'_>, event: Result<Event<'_>, Fault>) -> Result<()> {
        self.lines += 1;
        self.files.entry(line.file).or_insert_with(|| line.name.to_owned());
        let fault = match event {
            Ok(event) => match self.push_event(line, &event)? {
                Some(fault) => fault,
                None => return Ok(()),
            },
            Err(fault) => fault,
        };
        if !self.columns.keeps_bad_lines {
            return Err(Error::failed(format!("{line}: the line {fault}"))
                .hint("to apply the other lines and list this one, set on_bad_row: reject"));
        }
        // The line's text is not kept: it may hold a column that the flow excludes.
        self.converter.push(OP, Cell::Unreadable(b"", fault));
        self.end_row(line)
    }

    fn push_event(&mut self, line: &Line<'_>, event: &Event<'_>) -> Result<Option<Fault>> {
        const KEYLESS: Fault = "has no value for the flow's key";
        let (mut after, before) =
            (self.register.members(event.after.as_ref())?, self.register.members(event.before.as_ref())?);
        let old_key = self.register.key(&[&before, &after]);
        let key_text = || old_key.iter().flatten().map(|member| member.value.get()).collect::<Vec<_>>().join(",");
        let lowered = self.row_numbers.left_out(event, key_text);
        if lowered.is_some() && self.warnings.is_empty() {
            self.warnings.push(format!(
                "{line}: two updates of a row came against the order of their `row`, which was followed"
            ));
        }
        let position = lowered.as_ref().unwrap_or(&event.position);
        let (op, members) = match event.kind {
            Kind::Truncate => ("T", Vec::new()),
            Kind::Delete => match old_key {
                Some(key) => ("D", key),
                None => return Ok(Some(KEYLESS)),
            },
            _ if event.after.is_none() => return Ok(Some("has no row in `after`")),
            kind => {
                let Some(key) = self.register.key(&[&after, &before]) else { return Ok(Some(KEYLESS)) };
                let moved = |old: &Vec<Member<'_>>| old.iter().zip(&key).any(|(a, b)| a.value.get() != b.value.get());
                let old_key = old_key.filter(|old| kind == Kind::Update && moved(old));
                let count = after.len();
                if matches!(event.producer, Producer::Debezium(_)) {
                    after.retain(|member| !is_placeholder(member.value.get()));
                }
                let op = match (&old_key, kind) {
                    (None, Kind::Update) => "U",
                    (None, _) if after.len() == count => "I",
                    _ => "M",
                };
                if let Some(old_key) = &old_key {
                    self.push_row(line, event, position, "D", old_key)?;
                }
                for member in key {
                    if after.iter().all(|other| other.column != member.column) {
                        after.push(member);
                    }
                }
                (op, after)
            }
        };
        self.push_row(line, event, position, op, &members).map(|()| None)
    }

    fn push_row(
        &mut self,
        line: &Line<'_>,
        event: &Event<'_>,
        position: &str,
        op: &str,
        members: &[Member<'_>],
    ) -> Result<()> {
        self.in_order &= position >= self.last_position.as_str();
        position.clone_into(&mut self.last_position);
        self.carried.clear();
        self.carried.resize(self.register.seen.len(), b'0');
        let mut is_sure = true;
        for member in members {
            is_sure &= self.push_member(member, &event.producer)?;
            self.carried[member.column] = b'1';
        }
        if !is_sure {
            self.has_unsure = true;
            self.converter.push(UNSURE, Cell::Boolean(true));
        }
        if let Some(clock) = event.clock.filter(|_| event.is_behind) {
            self.converter.push(BEHIND, Cell::Integer(clock));
        }
        self.converter.push(OP, Cell::Text(op));
        self.converter.push(POSITION, Cell::Text(position));
        self.converter.push(CARRIED, Cell::utf8(&self.carried));
        self.end_row(line)
    }

    /// Gives `false` if the source table may hold the value in another spelling.
    fn push_member(&mut self, member: &Member<'_>, producer: &Producer<'_>) -> Result<bool> {
        let (wanted, json) = (self.register.seen[member.column].shape.clone(), member.value.get());
        let (shape, mut encoding) = producer.reading(member.name, &wanted);
        let slot = self.register.slot(&mut self.converter, member.column, shape)?;
        let SeenColumn { name, spelling, .. } = &self.register.seen[member.column];
        if spelling.is_none() && !matches!(encoding, Encoding::MaybeDecimal { .. }) {
            encoding.push(&mut self.converter, slot, member.value);
            return Ok(true);
        }
        let is_declared_otherwise = || producer.declared(member.name).is_some_and(|declared| *declared != wanted);
        let text = match (&wanted, *spelling) {
            _ if json == "null" => Spelled::Same,
            _ if let Encoding::MaybeDecimal { precision, scale } = encoding => {
                let known = self.decimals.encoding(name, json, precision, scale);
                encoding = known.unwrap_or(encoding);
                if known.is_none() && spelling.is_some() { Spelled::Unsure(None) } else { Spelled::Same }
            }
            // Such as bytes in hex, or a time that the table holds as text.
            (TypeSpec::Fixed(ColumnType::Blob), Some(_)) if is_declared_otherwise() => Spelled::Unsure(None),
            (TypeSpec::Fixed(ColumnType::Text), Some(_)) if encoding != Encoding::Plain => Spelled::Unsure(None),
            (TypeSpec::Fixed(ColumnType::Text), Some(spelling)) => spelled(spelling, json),
            _ => Spelled::Same,
        };
        match &text {
            Spelled::As(text) | Spelled::Unsure(Some(text)) => self.converter.push(slot, Cell::Text(text)),
            _ => encoding.push(&mut self.converter, slot, member.value),
        }
        Ok(!matches!(text, Spelled::Unsure(_)))
    }

    fn end_row(&mut self, line: &Line<'_>) -> Result<()> {
        self.rows += 1;
        self.converter.push(ORDER, Cell::Integer(self.rows));
        self.converter.push(FILE, Cell::Integer(line.file as i64));
        self.converter.push(LINE, Cell::Integer(line.number.cast_signed()));
        let Self { converter, columns, files, sink, register, .. } = self;
        converter.end_row(&mut |batch| admit(&sink(batch, &register.slots)?, columns, files))
    }

    /// Also gives what is known of the columns' decimals.
    pub fn finish(self) -> Result<(Delivery, BTreeMap<String, bool>)> {
        let Self {
            converter,
            columns,
            files,
            sink,
            register: Register { slots, seen, .. },
            decimals,
            mut warnings,
            ..
        } = self;
        // A source table settles a guess.
        warnings.extend(decimals.warnings().filter(|_| columns.spellings.is_empty()));
        let summary = converter.finish(&mut |batch| admit(&sink(batch, &slots)?, columns, &files))?;
        let delivery = Delivery {
            columns: seen.into_iter().map(|seen| (seen.name, seen.wanted)).collect(),
            slots: slots.into_iter().zip(summary.types.into_iter().skip(HEADER.len())).collect(),
            lines: self.lines,
            in_order: self.in_order,
            has_unsure: self.has_unsure,
            is_misread: decimals.guessed_wrong(),
            warnings,
        };
        Ok((delivery, decimals.is_base64))
    }
}

/// Fails at a batch's first bad cell, unless bad lines are kept.
fn admit(batch: &RecordBatch, columns: &Columns<'_>, files: &HashMap<usize, String>) -> Result<()> {
    let problems = batch.column(0).as_string::<i32>();
    let Some(row) = (0..problems.len()).find(|row| !columns.keeps_bad_lines && problems.is_valid(*row)) else {
        return Ok(());
    };
    let cell = |column: usize| batch.column(1 + column).as_primitive::<Int64Type>().value(row);
    let Problem { column, value, reason, .. } =
        serde_json::from_str(problems.value(row)).map_err(|_| Error::failed(problems.value(row)))?;
    let (file, line) = (&files[&(cell(FILE) as usize)], cell(LINE));
    let mut error = Error::failed(format!("{file}, line {line}, column {column}: the value {value:?} {reason}"));
    error.hints.extend(advice_to_keep(&column, &reason));
    Err(error.hint("to apply the other lines and list this one, set on_bad_row: reject"))
}
