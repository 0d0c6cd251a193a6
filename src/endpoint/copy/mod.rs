//! `COPY (query) TO STDOUT`. Only the query reaches the warehouse, where it is checked like any other.

mod lines;
mod options;
mod pushdown;

use bytes::{Bytes, BytesMut};
use pgwire::messages::PgWireBackendMessage as Reply;
use pgwire::messages::copy::{CopyData, CopyDone, CopyOutResponse};

use super::encode::Formats;
use super::fault::Result;
use super::session::Session;
use crate::model::sql::lexer::{self, Token};
use crate::warehouse::Warehouse;
use crate::warehouse::query::refusal;
pub use lines::Lines;
pub use options::Options;
use pushdown::Scan;

/// The signature, no flags, and no extension.
const BINARY_HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
const BINARY_TRAILER: &[u8] = b"\xff\xff";

/// The query and the options of a COPY, given the tokens after that word.
pub fn parse(sql: &str, tokens: &[Token<'_>]) -> Result<(String, Options)> {
    match tokens.split_at(lexer::after_group(tokens, 0)) {
        ([open, .., close], [to, stdout, options @ ..]) if open.is("(") && to.is("to") && stdout.is("stdout") => {
            Ok((sql[open.end()..close.start].to_owned(), Options::parse(options)?))
        }
        _ => {
            let mut error = refusal("this form of COPY");
            error.hints =
                vec!["write COPY (SELECT * FROM name) TO STDOUT, or in psql \\copy (SELECT …) TO file".into()];
            Err(error.into())
        }
    }
}

impl Session {
    /// Gives the number of rows. After a failure neither the trailer nor CopyDone is sent, so no client
    /// takes what it has for the whole.
    pub(super) async fn copy(&mut self, sql: &str, options: &Options) -> Result<u64> {
        let mut query = self.pending_query(sql);
        if let Some(scan) = Scan::find(sql).filter(|_| options.is_from_duckdb) {
            let columns = self.pending_query(scan.table).ask(&mut self.wire, Warehouse::describe).await??;
            query.sql = scan.filtering_values_as_sent(&columns);
        }
        let (format, lines) = (options.is_binary(), Lines::new(options.clone()));
        let mut rows = query.start(&mut self.wire, Formats(vec![format.into()]), Some(lines)).await?;
        let response = CopyOutResponse::new(format.into(), rows.width, vec![format.into(); rows.columns.len()]);
        self.wire.send(Reply::CopyOutResponse(response)).await?;
        if options.header {
            self.wire.send(data(lines::header(options, &rows.columns).freeze())).await?;
        }
        // Clients expect a row a message, and the binary header in the same message as what follows it.
        let mut header = options.is_binary().then(|| BytesMut::from(BINARY_HEADER));
        let mut message = |body: Bytes| {
            data(match header.take() {
                Some(mut header) => {
                    header.extend_from_slice(&body);
                    header.freeze()
                }
                None => body,
            })
        };
        let mut sent = 0;
        while let Some(row) = rows.next(&mut self.wire).await? {
            self.wire.send(message(row.freeze())).await?;
            sent += 1;
        }
        if options.is_binary() {
            self.wire.send(message(BINARY_TRAILER.into())).await?;
        }
        self.wire.send(Reply::CopyDone(CopyDone::new())).await?;
        Ok(sent)
    }
}

fn data(body: Bytes) -> Reply {
    Reply::CopyData(CopyData::new(body))
}
