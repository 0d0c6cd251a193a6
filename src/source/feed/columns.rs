//! Which column each member of an event goes to.

use std::collections::HashMap;

use serde_json::value::RawValue;

use super::event::Image;
use super::header::HEADER;
use crate::model::{Result, TypeSpec};
use crate::source::convert::{Converter, admit_column};
use crate::source::{SourceColumn, Spelling, Wanted};

/// What to take from the events.
pub struct Columns<'a> {
    pub wanted: &'a [Wanted],
    /// One for each wanted column, if there is a source table.
    pub spellings: &'a [Spelling],
    pub key: &'a [Wanted],
    /// Also carry the columns that turn up, except the ones named here.
    pub discover_except: Option<&'a [String]>,
    /// Hand on a bad line as a row with a problem, rather than fail.
    pub keeps_bad_lines: bool,
}

/// Holds a column's values of one shape. A column has several if its schema changed on the way.
pub struct Slot {
    pub column: usize,
    /// The column's, as the feed spells it.
    pub name: String,
    pub shape: TypeSpec,
}

pub struct SeenColumn {
    pub name: String,
    pub wanted: Option<usize>,
    pub shape: TypeSpec,
    pub spelling: Option<Spelling>,
    key: Option<usize>,
    slots: Vec<usize>,
}

/// A member of an image that goes to a column.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub column: usize,
    pub name: &'a str,
    pub value: &'a RawValue,
}

/// The columns and the slots that have been met so far.
pub struct Register<'a> {
    columns: &'a Columns<'a>,
    by_name: HashMap<String, Option<usize>>,
    pub seen: Vec<SeenColumn>,
    pub slots: Vec<Slot>,
}

impl<'a> Register<'a> {
    pub fn new(columns: &'a Columns<'a>) -> Self {
        Self { columns, by_name: HashMap::new(), seen: Vec::new(), slots: Vec::new() }
    }

    pub fn column(&mut self, name: &str) -> Option<usize> {
        if let Some(column) = self.by_name.get(name) {
            return *column;
        }
        let Columns { wanted, spellings, key, discover_except, .. } = self.columns;
        let alike = |other: &String| other.to_lowercase() == name.to_lowercase();
        let exact = wanted.iter().position(|wanted| wanted.column.name == name);
        let place = exact.or_else(|| wanted.iter().position(|wanted| alike(&wanted.column.name)));
        let is_taken = place.is_some() || discover_except.is_some_and(|names| !names.iter().any(alike));
        let column = is_taken.then(|| {
            let same = |seen: &SeenColumn| seen.wanted == place && (place.is_some() || alike(&seen.name));
            self.seen.iter().position(same).unwrap_or_else(|| {
                let own: Option<&SourceColumn> = place.map(|place| &wanted[place].column);
                self.seen.push(SeenColumn {
                    name: name.to_owned(),
                    wanted: place,
                    shape: place.map_or(TypeSpec::Any, |place| wanted[place].shape.clone()),
                    spelling: place.and_then(|place| spellings.get(place)).copied(),
                    key: key.iter().position(|key| Some(&key.column) == own),
                    slots: Vec::new(),
                });
                self.seen.len() - 1
            })
        });
        self.by_name.insert(name.to_owned(), column);
        column
    }

    /// The place in `converter` for the column's values of this shape.
    pub fn slot(&mut self, converter: &mut Converter, column: usize, shape: &TypeSpec) -> Result<usize> {
        let seen = &mut self.seen[column];
        if let Some(slot) = seen.slots.iter().find(|slot| self.slots[**slot].shape == *shape) {
            return Ok(HEADER.len() + slot);
        }
        seen.slots.push(self.slots.len());
        self.slots.push(Slot { column, name: seen.name.clone(), shape: shape.clone() });
        converter.add_column(&seen.name, shape)
    }

    pub fn members<'i>(&mut self, image: Option<&'i Image<'i>>) -> Result<Vec<Member<'i>>> {
        let mut members = Vec::new();
        for (name, value) in image.into_iter().flatten() {
            let known = self.seen.len();
            members.extend(self.column(&name.0).map(|column| Member { column, name: &name.0, value }));
            if self.seen.get(known).is_some_and(|new| new.wanted.is_none()) {
                admit_column(&name.0, known)?;
            }
        }
        Ok(members)
    }

    /// The key's members, from the first of `images` that has each.
    pub fn key<'i>(&self, images: &[&[Member<'i>]]) -> Option<Vec<Member<'i>>> {
        let members = || images.iter().copied().flatten();
        let part = |part| members().find(|member| self.seen[member.column].key == Some(part)).copied();
        let key: Vec<Member<'i>> = (0..self.columns.key.len()).map(part).collect::<Option<_>>()?;
        // A log that keeps only the primary key gives NULL for the other columns of the old row.
        key.iter().any(|member| member.value.get() != "null").then_some(key)
    }
}
