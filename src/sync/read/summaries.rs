//! Comparing a source with the warehouse by summaries, and reading what differs.

use std::hash::{BuildHasher, RandomState};

use super::extractor::Extractor;
use crate::model::digest::{Algorithm, Digest, KeyHash, Mix, PLACE_AND_HASH};
use crate::model::summary::{Buckets, Grouping, Summaries};
use crate::model::{Column, Error, Result};
use crate::source::{Filter, Read, Reader, SourceColumn, Summary, Wanted};
use crate::sync::plan::narrowing::{Differing, Extent, Sides, narrow};
use crate::sync::plan::{Field, ReadRange, wanted};
use crate::sync::stage::{Staged, Stager};
use crate::warehouse::StagingTarget;
use crate::warehouse::row_hashes::Fresh;
use crate::warehouse::summaries::{HashedKeys, KeySurvey};

struct Comparison<'c, 'a> {
    extractor: &'c mut Extractor<'a>,
    digest: &'c Digest,
    ours: &'c HashedKeys<'a>,
}

impl Sides for Comparison<'_, '_> {
    fn ours(&mut self, grouping: &Grouping) -> Result<Summaries> {
        self.ours.summarise(grouping)
    }

    fn theirs(&mut self, grouping: &Grouping) -> Result<Option<Summaries>> {
        let answer = self.extractor.ask(self.digest, |reader, read| reader.summarise(read, self.digest, grouping))?;
        Ok(answer.and_then(|summaries| {
            let Extractor { run, layout, .. } = &*self.extractor;
            let why = summaries.map_err(|why| layout.hiding_values(run.flow, Error::failed(why)));
            why.map_err(|why| run.warn(format!("the source gave no summaries, so everything was read: {why}"))).ok()
        }))
    }
}

impl<'a> Extractor<'a> {
    /// Asks about the columns that `digest` covers. A transform has nobody to ask.
    pub(super) fn ask<T>(
        &mut self,
        digest: &Digest,
        question: impl FnOnce(&mut dyn Reader, &Read<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        let (variables, key) = (&self.variables(&ReadRange::Everything)?, &wanted(&self.layout.key));
        let columns =
            &wanted(if matches!(digest, Digest::Keys { .. }) { &self.layout.key } else { &self.layout.fields });
        let read =
            Read { relation: &self.relation, variables, columns, filter: &Filter::All, key, discover_except: None };
        let answer = self.reader.as_mut().map(|reader| question(&mut **reader, &read));
        answer.transpose().map_err(|error| self.layout.hiding_values(self.run.flow, error))
    }

    /// Why the source cannot make `digest`, if it cannot, in words that follow "since".
    pub fn cannot_hash(&mut self, digest: &Digest) -> Result<Option<String>> {
        let answer = self.ask(digest, |reader, read| reader.cannot_hash(read, digest))?;
        Ok(answer.unwrap_or_else(|| Some("a transform has no link to spare".to_owned())))
    }

    /// The cheapest digest of the `stored` key that the source can make too.
    pub fn key_digest(&mut self, stored: &[Column], survey: &KeySurvey) -> Result<Option<Digest>> {
        let mut draws = (0..).map(|i: u64| RandomState::new().hash_one(i));
        let types: Vec<_> = stored.iter().map(|column| column.ty.clone()).collect();
        let mix = Mix::draw(&types, || draws.next().unwrap_or_default()).filter(|_| !survey.has_nulls);
        let texts = [Algorithm::Lookup3, Algorithm::Md5, Algorithm::Sha256].map(KeyHash::Text);
        for hash in mix.map(KeyHash::Mix).into_iter().chain(texts) {
            let digest = Digest::Keys { hash, by_first_column: survey.values_a_row.is_some() };
            if self.cannot_hash(&digest)?.is_none() {
                return Ok(Some(digest));
            }
        }
        Ok(None)
    }

    /// Where the source differs from `ours`. `None` where everything is better read.
    pub fn differing(&mut self, digest: &Digest, ours: &HashedKeys<'a>, extent: Extent) -> Result<Option<Differing>> {
        self.run.progress("comparing", 0, None);
        narrow(&mut Comparison { extractor: self, digest, ours }, extent)
    }

    /// The rows in these buckets of [`Digest::Rows`].
    pub fn rows_in(&mut self, buckets: &Buckets) -> Result<Staged<'a>> {
        let filter = Filter::Buckets { digest: Digest::Rows, buckets: buckets.clone() };
        self.stage(None, &ReadRange::Everything, &filter, StagingTarget::Temporary)
    }

    /// What a read of no rows would give, without asking the source.
    pub fn no_rows(&self, fields: &[Field]) -> Result<Staged<'a>> {
        Stager::new(self.run, StagingTarget::Temporary, fields.to_vec())?.finish(Summary::default())
    }

    /// Has `read` fetch each row's place and hash in the row's own statement. Fetched apart, a row that changed in
    /// between and later changed back would be wrong for good.
    pub fn with_hashes(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<Staged<'a>>,
    ) -> Result<(Staged<'a>, Fresh<'a>)> {
        let own = self.layout.fields.len();
        self.layout.fields.extend(SourceColumn::place_and_hash().into_iter().zip(PLACE_AND_HASH).map(
            |(column, name)| Field {
                wanted: Wanted { shape: column.shape.clone(), column },
                name: name.to_owned(),
                forced: false,
            },
        ));
        let staged = read(self);
        self.layout.fields.truncate(own);
        let mut staged = staged?;
        let fresh = Fresh::of(&self.layout.key_names(), staged.all(), staged.bad.as_ref())?;
        staged.fields.truncate(own);
        for rows in std::iter::once(&mut staged.rows).chain(&mut staged.bad) {
            PLACE_AND_HASH.into_iter().try_for_each(|name| rows.drop_column(name))?;
        }
        Ok((staged, fresh))
    }
}
