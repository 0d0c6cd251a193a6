//! Which of a source's columns a flow takes, and their names in the warehouse.

use crate::config::{Flow, Selection, Settings};
use crate::model::{Column, ColumnType, Error, MaskKey, Result, TypeSpec, find_name};
use crate::source::{SourceColumn, Wanted, admit_column};
use crate::warehouse::is_reserved_column;

#[derive(Clone, Debug)]
pub struct Field {
    pub wanted: Wanted,
    /// In the warehouse.
    pub name: String,
    /// `types` names it.
    pub forced: bool,
}

#[derive(Clone, Debug)]
pub struct Layout {
    pub fields: Vec<Field>,
    pub key: Vec<Field>,
    /// The cursor's first column, which alone says where a read starts.
    pub cursor: Option<Field>,
    pub tiebreakers: Vec<Field>,
    pub window: Option<Field>,
    /// Where only the rows tell the columns: those to leave out of what turns up.
    pub discover_except: Option<Vec<String>>,
}

impl Field {
    pub fn source_name(&self) -> &str {
        &self.wanted.column.name
    }

    pub fn fixed_type(&self) -> Option<&ColumnType> {
        self.wanted.shape.fixed_type()
    }

    /// The column that stages it: text, until the values have decided an open shape.
    pub fn staged(&self) -> Column {
        Column { name: self.name.clone(), ty: self.fixed_type().cloned().unwrap_or(ColumnType::Text) }
    }

    /// A field that arrives just as it is staged.
    pub fn fixed(Column { name, ty }: Column) -> Self {
        let column = SourceColumn { name: name.clone(), native: ty.to_string(), shape: TypeSpec::Fixed(ty) };
        Self { wanted: Wanted { shape: column.shape.clone(), column }, name, forced: false }
    }

    /// A field for a column of an open shape that turned up beside `others`.
    pub fn discovered(name: &str, others: &[Field]) -> Self {
        let wanted = Wanted { column: undeclared(name), shape: TypeSpec::Any };
        Self {
            wanted,
            name: free_name(name, |name| others.iter().any(|other| other.name.eq_ignore_ascii_case(name))),
            forced: false,
        }
    }
}

impl Layout {
    /// `described` is `None` where only the rows tell the columns.
    pub fn new(flow: &Flow, described: Option<Vec<SourceColumn>>) -> Result<Self> {
        let discover_except = match (&described, &flow.selection) {
            (None, Selection::AllBut(excluded)) => Some(excluded.clone()),
            _ => None,
        };
        let is_described = described.is_some();
        let columns = described.unwrap_or_else(|| named_in(flow));
        let names: Vec<&str> = columns.iter().map(|column| column.name.as_str()).collect();
        let find = |setting: &str, name: &str| {
            find_name("column", name, &names)
                .map_err(|error| flow.say_where_to_set(setting, error.context(setting).in_field(setting)))
        };
        let find_all =
            |setting, names: &[String]| names.iter().map(|name| find(setting, name)).collect::<Result<Vec<_>>>();

        let mut chosen: Vec<usize> = (0..columns.len()).collect();
        match &flow.selection {
            Selection::Only(names) => chosen = find_all("columns", names)?,
            // A misspelled name would let the very column through that was to be kept out.
            Selection::AllBut(excluded) if is_described => {
                let excluded = excluded.iter().filter(|name| !flow.does_without(name, &names));
                let excluded = find_all("exclude", &excluded.cloned().collect::<Vec<_>>())?;
                chosen.retain(|i| !excluded.contains(i));
            }
            Selection::AllBut(_) => {}
        }
        if chosen.is_empty() && discover_except.is_none() {
            return Err(Error::failed("the flow has no columns to read").hint("exclude fewer columns"));
        }
        let types = flow.types.iter().filter(|(name, _)| !flow.does_without(name, &names));
        let types = types.map(|(name, ty)| Ok((find("types", name)?, ty))).collect::<Result<Vec<_>>>()?;

        for (name, _) in flow.masks.iter().filter(|(name, _)| !flow.does_without(name, &names)) {
            find("mask", name)?;
        }

        let mut fields: Vec<Field> = Vec::new();
        for &i in &chosen {
            if fields.iter().any(|field| field.source_name() == names[i]) {
                return Err(Error::failed(format!("two columns are named {}", names[i]))
                    .hint("give one of them an alias in the query"));
            }
            let forced = types.iter().find(|(column, _)| *column == i).map(|(_, shape)| match (*shape).clone() {
                TypeSpec::Formatted(format) if columns[i].shape == TypeSpec::Fixed(ColumnType::Text) => {
                    TypeSpec::Formatted(format.of_text())
                }
                shape => shape,
            });
            let taken = |name: &str| {
                fields.iter().any(|field| field.name.eq_ignore_ascii_case(name))
                    || (name != names[i] && names.iter().any(|other| other.eq_ignore_ascii_case(name)))
            };
            let name = free_name(names[i], taken);
            refuse_constant(flow, &name)?;
            let wanted =
                Wanted { column: columns[i].clone(), shape: forced.clone().unwrap_or(columns[i].shape.clone()) };
            fields.push(Field { wanted, name, forced: forced.is_some() });
        }

        let field = |setting: &str, name: &String| {
            let i = find(setting, name)?;
            chosen.iter().position(|chosen| *chosen == i).map(|at| fields[at].clone()).ok_or_else(|| {
                Error::usage(format!("{setting}: the column {name} is not read"))
                    .hint("add it to `columns`, or take it out of `exclude`")
            })
        };
        Ok(Self {
            key: flow.key.iter().map(|name| field("key", name)).collect::<Result<_>>()?,
            cursor: flow.cursor.as_ref().map(|name| field("cursor", name)).transpose()?,
            tiebreakers: flow.tiebreakers.iter().map(|name| field("cursor", name)).collect::<Result<_>>()?,
            window: flow.window_column.as_ref().map(|name| field("window_column", name)).transpose()?,
            fields,
            discover_except,
        })
    }

    /// The key as the source spells it.
    pub fn source_key(&self) -> Vec<&str> {
        self.key.iter().map(Field::source_name).collect()
    }

    /// Where only the rows tell the columns: those of `known` that the flow still takes.
    pub fn still_taken<'k>(&self, known: &'k [String]) -> impl Iterator<Item = &'k String> {
        let takes = |name: &str, excluded: &[String]| !excluded.iter().any(|other| other.eq_ignore_ascii_case(name));
        known.iter().filter(move |name| self.discover_except.as_ref().is_some_and(|excluded| takes(name, excluded)))
    }

    pub fn is_masked(&self, flow: &Flow) -> bool {
        self.fields.iter().any(|field| flow.mask_of(field.source_name()).is_some())
    }

    /// The key under which the rows' hashes and the spool are encrypted, if they are.
    pub fn mask_key<'s>(&self, settings: &'s Settings, flow: &Flow) -> Option<&'s MaskKey> {
        settings.mask_key.as_ref().filter(|_| self.is_masked(flow))
    }

    /// An error that the source gave, as it may be told.
    pub fn hiding_values(&self, flow: &Flow, error: Error) -> Error {
        if self.is_masked(flow) { error.unquoted() } else { error }
    }

    pub fn cursor_names(&self) -> Vec<String> {
        self.cursor.iter().chain(&self.tiebreakers).map(|field| field.name.clone()).collect()
    }

    pub fn key_names(&self) -> Vec<String> {
        self.key.iter().map(|field| field.name.clone()).collect()
    }
}

pub fn wanted(fields: &[Field]) -> Vec<Wanted> {
    fields.iter().map(|field| field.wanted.clone()).collect()
}

/// Refuses a source's column that has the name of one of the flow's constants.
pub fn refuse_constant(flow: &Flow, name: &str) -> Result<()> {
    match flow.constants.iter().find(|constant| constant.is_named(name)) {
        Some(constant) => Err(clash(&constant.name).hint(format!("to keep the constant instead, `exclude` {name}"))),
        None => Ok(()),
    }
}

pub fn clash(constant: &str) -> Error {
    Error::failed(format!("the constant {constant} has the name of a column of the source"))
        .hint(format!("give it another name, or leave it out of this flow with constants: {{ {constant}: null }}"))
}

/// Where rows tell the columns, those that earlier runs met count towards the limit too.
pub fn admit_new_columns<'f>(fields: impl ExactSizeIterator<Item = &'f Field>, known: &[String]) -> Result<()> {
    let others = fields.len().saturating_sub(1);
    let mut new = fields.filter(|field| !known.iter().any(|name| name.eq_ignore_ascii_case(&field.name)));
    new.next().map_or(Ok(()), |field| admit_column(field.source_name(), others))
}

/// The columns that the config speaks of.
fn named_in(flow: &Flow) -> Vec<SourceColumn> {
    let only = match &flow.selection {
        Selection::Only(names) => names.as_slice(),
        Selection::AllBut(_) => &[],
    };
    let mut columns: Vec<SourceColumn> = Vec::new();
    let (types, masks) = (flow.types.iter().map(|(name, _)| name), flow.masks.iter().map(|(name, _)| name));
    for name in only
        .iter()
        .chain(&flow.key)
        .chain(&flow.cursor)
        .chain(&flow.tiebreakers)
        .chain(&flow.window_column)
        .chain(types)
        .chain(masks)
    {
        if !columns.iter().any(|column| column.name.eq_ignore_ascii_case(name)) {
            columns.push(undeclared(name));
        }
    }
    columns
}

fn undeclared(name: &str) -> SourceColumn {
    SourceColumn { name: name.to_owned(), shape: TypeSpec::Any, native: String::new() }
}

/// A source's column's name in the warehouse, unless only case tells it from another.
pub fn stored_name(name: &str) -> String {
    free_name(name, |_| false)
}

/// DuckDB has no empty names and none that differ in case alone, and some names are the table's own.
fn free_name(name: &str, taken: impl Fn(&str) -> bool) -> String {
    let base = if name.is_empty() { "column" } else { name };
    let mut free = base.to_owned();
    let mut suffix = 1;
    while is_reserved_column(&free) || taken(&free) {
        suffix += 1;
        free = format!("{base}_{suffix}");
    }
    free
}
