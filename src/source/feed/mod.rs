//! Change events from JSON Lines files.

mod batches;
mod binlog;
mod columns;
mod debezium;
mod decimals;
mod encoding;
mod event;
mod files;
mod goldengate;
mod header;
mod placeholder;
mod places;
mod spelling;
mod tables;
mod timeline;

pub use batches::{Delivery, Sink};
pub use columns::{Columns, Slot};
pub use files::{Bookmark, Files, Memory, Passage, matching};
pub use header::header;

use crate::config::FeedFormat;
use crate::model::Result;
use batches::Batches;
use decimals::Decimals;
use event::{Event, Fault};
use files::Line;
use places::Places;
use tables::Tables;
use timeline::Timeline;

impl Files<'_> {
    /// Streams the events that lie past the bookmarks, in batches that start with the [`header`].
    pub fn read(&self, columns: &Columns<'_>, sink: Sink<'_>) -> Result<(Delivery, Passage)> {
        let mut batches = Batches::new(columns, Decimals::new(self.memory.is_base64.clone()), sink)?;
        let mut passage = self.walk(|line, event| batches.push(line, event))?;
        let (delivery, is_base64) = batches.finish()?;
        passage.memory.is_base64 = is_base64;
        Ok((delivery, passage))
    }

    /// Goes to the end, only to learn where that is.
    pub fn skip(&self) -> Result<Passage> {
        self.walk(|_, _| Ok(()))
    }

    /// What the lines before the bookmarks would have taught.
    pub fn recall(&self) -> Result<Memory> {
        let mut parser = Parser::new(self, None);
        files::read_again(self, &mut |line| {
            parser.parse(line);
            parser.tables.take_rival();
            Ok(())
        })?;
        Ok(parser.memory())
    }

    fn walk(&self, mut each: impl FnMut(&Line<'_>, Result<Event<'_>, Fault>) -> Result<()>) -> Result<Passage> {
        let mut parser = Parser::new(self, self.highest);
        let mut passage = files::read(self, &mut |line| {
            let (event, tables) = parser.parse(line);
            tables.require_one().map_err(|error| error.context(line))?;
            event.map_or(Ok(()), |event| each(line, event))
        })?;
        passage.highest = Some(parser.timeline.highest.clone()).filter(|highest| !highest.is_empty());
        passage.has_behind = parser.timeline.has_behind;
        // Once the feed has had an event, the name is known to be right.
        passage.warnings.extend(parser.tables.warning().filter(|_| passage.highest.is_none()));
        passage.memory = parser.memory();
        Ok(passage)
    }
}

/// Makes events of lines, and learns from them.
struct Parser<'a> {
    feed: &'a Files<'a>,
    tables: Tables<'a>,
    debezium: debezium::Parser,
    clock: goldengate::Clock,
    places: Places,
    timeline: Timeline<'a>,
}

impl<'a> Parser<'a> {
    fn new(feed: &'a Files<'a>, highest: Option<&str>) -> Self {
        let Memory { table, restarts, latest, since, places, .. } = feed.memory;
        let highest = highest.unwrap_or_default().to_owned();
        Self {
            feed,
            tables: Tables::new(feed.only, table.clone()),
            debezium: debezium::Parser::default(),
            clock: goldengate::Clock::default(),
            places: Places::new(places),
            timeline: Timeline { restarts, highest, latest: *latest, last_read: *since, has_behind: false },
        }
    }

    fn parse<'l>(&'l mut self, line: &Line<'l>) -> (Option<Result<Event<'l>, Fault>>, &'l Tables<'a>) {
        let Self { feed, tables, debezium, clock, places, timeline } = self;
        let mut event = match (str::from_utf8(line.bytes), feed.format) {
            (Err(_), _) => Err("is not UTF-8 text"),
            (Ok(text), FeedFormat::GoldenGate) => goldengate::parse(text, tables, clock),
            (Ok(text), FeedFormat::Debezium) => debezium.parse(text, tables),
        };
        if let Ok(Some(event)) = &mut event {
            places.order(event, line.file);
            timeline.place(event);
        }
        (event.transpose(), tables)
    }

    fn memory(self) -> Memory {
        let (table, latest, places) = (self.tables.taken, self.timeline.latest, self.places.finish());
        Memory { table, latest, places, ..self.feed.memory.clone() }
    }
}
