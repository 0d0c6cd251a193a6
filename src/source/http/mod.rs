//! JSON APIs. A read goes through every page, and a fault on any of them fails it.

mod batches;
mod body;
mod call;
mod client;
mod envelope;
pub(super) mod json;
mod no_rows;
mod pages;
mod pins;
mod row;
mod shortfall;
mod tally;
mod throttle;
mod tls;
mod variables;
mod whole;

use serde_json::value::RawValue;

pub use tls::{crypto_provider, verifying_tls};

use super::convert;
use super::reader::{Clock, ConnectionPermit, ConnectionPermits, Read, Reader, Sink, SourceColumn, Summary, Wanted};
use crate::config::{Http, Relation, Source};
use crate::model::{Cancel, Error, Result, Value, Variables};
use batches::Batches;
use client::Client;
use whole::{Doubts, Reading};

pub struct Api {
    client: Client,
    _permit: ConnectionPermit,
}

impl Api {
    pub fn open(source: &Source, http: &Http, permits: &ConnectionPermits, cancel: &Cancel) -> Result<Self> {
        Ok(Self { _permit: permits.wait_for(source, cancel)?, client: Client::new(http, source.timeout, cancel)? })
    }

    fn reading<'a>(
        &'a self,
        relation: &'a Relation,
        variables: &'a Variables,
        key: &'a [Wanted],
    ) -> Result<Reading<'a>> {
        let Relation::Request(request) = relation else {
            return Err(Error::usage("an HTTP source runs no SQL").hint("give the flow a `request`"));
        };
        Ok(Reading { client: &self.client, request, variables, key })
    }
}

impl Reader for Api {
    fn describe(&mut self, _: &Relation, _: &Variables) -> Result<Option<Vec<SourceColumn>>> {
        Ok(None)
    }

    fn clock(&mut self) -> Result<Clock> {
        Ok(Clock::here())
    }

    /// Only the request's variables narrow it: an API has no other way to take a filter.
    fn read(&mut self, read: &Read<'_>, sink: Sink<'_>) -> Result<Summary> {
        let mut batches = Batches::new(read)?;
        let Doubts { gaps, shortfall } =
            self.reading(read.relation, read.variables, read.key)?.each_row(&mut |row| batches.push(row, sink))?;
        Ok(Summary { gaps, shortfall, ..batches.finish(sink)? })
    }

    fn highest(&mut self, relation: &Relation, variables: &Variables, column: &Wanted) -> Result<Option<Value>> {
        let mut highest: Option<(batches::Rank, Box<RawValue>)> = None;
        // A row that this walk misses only leaves the value too low, which is safe.
        self.reading(relation, variables, &[])?.walk()?.finish(&mut |row, _| {
            let Some(value) = row.named(&column.column.name) else { return Ok(()) };
            let rank = batches::rank(value, &column.shape);
            if rank.as_ref() > highest.as_ref().map(|(rank, _)| rank) {
                highest = rank.map(|rank| (rank, value.to_owned()));
            }
            Ok(())
        })?;
        let Some((_, value)) = highest else { return Ok(None) };
        convert::one_cell(&column.column.name, &column.shape, |converter| converter.push_json(0, &value))
    }

    fn reads_in_pages(&self) -> bool {
        true
    }

    fn looks_up_keys(&self) -> bool {
        false
    }
}
