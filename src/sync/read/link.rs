//! A run's way to its source: a connection of its own, or the one that its group shares.

use std::cell::RefMut;
use std::ops::{Deref, DerefMut};

use crate::model::{Error, Result};
use crate::source::Reader;
use crate::sync::run::Context;

pub enum Link<'a> {
    Own(Box<dyn Reader>),
    Lent(RefMut<'a, Box<dyn Reader>>),
}

pub fn connect<'a>(Context { settings, sources, cancel, group, .. }: &Context<'a>, source: &str) -> Result<Link<'a>> {
    if let Some(reader) = group.and_then(|group| group.reader.as_ref()) {
        return Ok(Link::Lent(reader.borrow_mut()));
    }
    let source =
        settings.sources.get(source).ok_or_else(|| Error::usage(format!("the config has no source named {source}")))?;
    sources.open(source, cancel).map(Link::Own)
}

impl Deref for Link<'_> {
    type Target = dyn Reader;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Own(reader) => reader.as_ref(),
            Self::Lent(reader) => reader.as_ref(),
        }
    }
}

impl DerefMut for Link<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        match self {
            Self::Own(reader) => reader.as_mut(),
            Self::Lent(reader) => reader.as_mut(),
        }
    }
}
