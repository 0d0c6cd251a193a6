//! One publish. The warehouse is read at one moment, and is let go before anything is sent.

use std::path::PathBuf;
use std::sync::mpsc::Sender;

use super::parcel::{Found, Packer, Parcel, Upload};
use super::report::{NAMES_SHOWN, Published, conclude};
use super::targets::{Target, idle_globs, targets};
use super::tenure::Tenure;
use super::threads::{in_parallel, with_head_start};
use crate::config::{Flow, Lake, Settings};
use crate::lake::{Committed, Store, Table, location_of};
use crate::model::words::{sample, shell_word};
use crate::model::{Cancel, Error, ErrorKind, Mode, Outcome, Result, Status, TableName};
use crate::state::State;
use crate::sync::apply::masks::lacks_masks;
use crate::sync::run::Progress;
use crate::warehouse::{FlowState, Warehouse};

/// A table gets another round if a site has changed its types meanwhile.
const ROUNDS: usize = 3;

pub struct Publication<'a> {
    pub lake: &'a Lake,
    pub settings: &'a Settings,
    pub warehouse: &'a Warehouse,
    pub state: &'a State,
    pub cancel: &'a Cancel,
    pub force: bool,
    pub rebuild: bool,
    /// The flows whose work the warehouse has lost.
    pub lost: &'a [&'a Flow],
    pub progress: &'a (dyn Fn(Progress) + Sync),
}

struct Sent {
    line: Published,
    has_files: bool,
    started_again: bool,
}

impl Publication<'_> {
    pub fn run(&self) -> (Outcome, Vec<Published>) {
        let (mut outcome, mut views, mut doubts) = (Outcome::new(Mode::Publish), Vec::new(), Vec::new());
        let published = self.warehouse.views().and_then(|all| {
            views.extend(all.into_iter().map(|view| view.name));
            self.publish(&views, &mut outcome.warnings, &mut doubts)
        });
        let mut lines = published.clone().unwrap_or_else(|error| {
            let taken = views.iter().filter(|view| self.lake.takes(view));
            taken.map(|view| Published::undone(&self.lake.name, view.to_string(), &error)).collect()
        });
        conclude(&lines, &mut outcome);
        if outcome.status == Status::Success && !doubts.is_empty() {
            (outcome.status, outcome.message) = (Status::Partial, Some(doubts.join("\n  ")));
        }
        published.err().inspect(|error| outcome.stop(error));
        // The notice of an outage is a source's.
        (outcome.unreachable, outcome.forceable) = (false, outcome.status == Status::Held);
        let messages = lines.iter_mut().map(|line| &mut line.message).chain([&mut outcome.message]);
        messages.flatten().for_each(|message| *message = self.settings.redactor.redact(message));
        (outcome, lines)
    }

    fn publish(
        &self,
        views: &[TableName],
        warnings: &mut Vec<String>,
        doubts: &mut Vec<String>,
    ) -> Result<Vec<Published>> {
        self.tell("reading the lake".to_owned(), 0, None);
        let store = Store::open(self.lake, self.cancel)?;
        let mut tenure = Tenure::read(&store, self.lake, self.state)?;
        if !self.force {
            tenure.require_mounted()?;
            tenure.require_own()?;
        }
        doubts.extend(tenure.former_names(self.settings, self.cancel)?);
        if tenure.claim.is_none() && !tenure.publisher.claims.is_empty() {
            warnings.push("the lake has no trace of this site's last publish, so it is filled again".to_owned());
        }
        let targets = targets(self.lake, views, tenure.claim.as_ref().map_or(&[], |claim| &claim.tables));
        warnings.extend(idle_globs(self.lake, views));
        if targets.is_empty() && tenure.claim.is_none() {
            let hint =
                if views.is_empty() { "load a flow first: mirrorpond run" } else { "correct the lake's `tables`" };
            return Err(Error::failed("there is nothing to publish yet").hint(hint));
        }

        let mut ended: Vec<Result<Sent>> = targets.iter().map(|_| Err(Error::transient("not tried"))).collect();
        for _ in 0..ROUNDS {
            let is_open = |end: &Result<Sent>| end.as_ref().is_err_and(|error| error.kind == ErrorKind::Transient);
            let open: Vec<&Target> =
                targets.iter().zip(&ended).filter(|(_, end)| is_open(end)).map(|(target, _)| target).collect();
            if !open.is_empty() || tenure.require_own().is_err() {
                let ends = self.round(&store, &mut tenure, &targets, &open)?;
                ended.iter_mut().filter(|end| is_open(end)).zip(ends).for_each(|(end, new)| *end = new);
            }
        }

        let stays = |(target, end): &(&Target, &Result<Sent>)| {
            target.view.is_some() || !end.as_ref().is_ok_and(|sent| !sent.has_files)
        };
        let staying: Vec<_> =
            targets.iter().zip(&ended).filter(stays).map(|(target, _)| target.location.clone()).collect();
        if staying.len() < targets.len() {
            // The next publish would only look at the others once more.
            drop(tenure.renew(staying));
        }
        if self.rebuild && !ended.iter().flatten().any(|sent| sent.started_again) {
            warnings
                .push("no table was started again: --rebuild does that only where a column's type differs".to_owned());
        }
        let has_left = |(target, end): &(&Target, &Result<Sent>)| {
            target.view.is_none() && end.as_ref().is_ok_and(|sent| sent.line.committed)
        };
        let left: Vec<_> =
            targets.iter().zip(&ended).filter(has_left).map(|(target, _)| target.name().to_string()).collect();
        if !left.is_empty() {
            warnings.push(format!("the site's rows left what it no longer publishes: {}", sample(&left, NAMES_SHOWN)));
        }
        let line = |(target, end): (&Target, Result<Sent>)| match end {
            // Its rows left at an earlier publish.
            Ok(Sent { line, .. }) if target.view.is_none() && !line.committed && line.status == Status::Success => None,
            Ok(sent) => Some(sent.line),
            Err(error) => Some(Published::undone(&self.lake.name, target.name().to_string(), &error)),
        };
        Ok(targets.iter().zip(ended).filter_map(line).collect())
    }

    fn round(
        &self,
        store: &Store<'_>,
        tenure: &mut Tenure<'_>,
        all: &[Target],
        open: &[&Target],
    ) -> Result<Vec<Result<Sent>>> {
        let found = in_parallel(open, |target| {
            target.require_own_location()?;
            let table = Table::new(store, &target.location);
            let partition = table.partition()?;
            Ok(Found { stored: table.sound_files(&partition)?, partition })
        });
        let (scratch, states) = (self.warehouse.scratch()?, self.warehouse.flow_states()?);
        let (secret, locations) =
            (&tenure.publisher.secret.clone(), || all.iter().map(|target| target.location.clone()));
        let pack_all = |written: &Sender<_>| {
            self.warehouse.at_one_moment(self.cancel, |moment| {
                let pack = |(at, (target, found)): (usize, (&&Target, &Result<Found>))| {
                    self.cancel.check()?;
                    moment.with_rows(target.view.as_ref(), |rows| {
                        let found = found.as_ref().map_err(Error::clone)?;
                        self.require_not_lost(target, &states)?;
                        let Some(rows) = rows else { return Ok(Parcel::default()) };
                        self.tell(format!("comparing {}", target.name()), 0, None);
                        let packer = Packer {
                            lake: self.lake,
                            flows: &self.masked_flows(target, &states)?,
                            secret,
                            may_rebuild: self.rebuild,
                            scratch: scratch.path(),
                            progress: &|rows, all| self.tell(format!("writing {}", target.name()), rows, Some(all)),
                            written: &|upload| drop(written.send((at, upload.clone()))),
                        };
                        packer.pack(rows, found)
                    })
                };
                open.iter().zip(&found).enumerate().map(pack).collect::<Result<Vec<_>>>()
            })
        };
        // Whatever fails here is tried again below, which tells of it.
        let mut is_renewed = false;
        let (parcels, sent) = with_head_start(pack_all, |(at, upload): (usize, Upload)| {
            is_renewed = is_renewed || tenure.renew(locations().collect()).is_ok();
            let table = is_renewed.then(|| Table::new(store, &open[at].location))?;
            table.upload(&upload.file, &upload.name).ok()?;
            // The disk then need not hold a whole copy. The folder's removal is the last resort.
            drop(std::fs::remove_file(&upload.file));
            Some(upload.file)
        });
        let parcels = parcels?;

        let packed = open.iter().zip(found.into_iter().zip(parcels));
        let packed: Vec<Result<_>> = packed.map(|(target, (found, parcel))| Ok((*target, found?, parcel))).collect();
        let is_claimed =
            |target: &Target| tenure.claim.as_ref().is_some_and(|claim| claim.tables.contains(&target.location));
        let has_news = |(target, found, parcel): &(&Target, Found, Result<Parcel>)| {
            let Ok(Parcel { uploads, wanted, .. }) = parcel else { return false };
            !uploads.is_empty()
                || !is_claimed(target)
                || !Table::new(store, &target.location).holds(&found.partition, wanted)
        };
        if !is_renewed && (packed.iter().flatten().any(has_news) || tenure.require_own().is_err()) {
            tenure.renew(locations().collect())?;
        }
        Ok(in_parallel(&packed, |one| {
            let (target, found, parcel) = one.as_ref().map_err(Error::clone)?;
            let table = Table::new(store, &target.location);
            // What was erased earlier must not stay for as long as the table fails.
            let parcel =
                parcel.as_ref().map_err(Error::clone).inspect_err(|_| drop(table.remove_expired(&found.partition)))?;
            self.send(&table, target, found, parcel, &sent)
        }))
    }

    /// The flows that load the view, provided that its rows have their masks.
    fn masked_flows(&self, target: &Target, states: &[FlowState]) -> Result<Vec<&Flow>> {
        let flows: Vec<&Flow> = self.settings.flows.values().filter(|flow| flow.into == *target.name()).collect();
        let Some(flow) = flows.iter().find(|flow| lacks_masks(self.settings, flow, states)) else { return Ok(flows) };
        Err(Error::failed("its stored rows could not be given their masks")
            .hint(format!("to see why: mirrorpond run {}", shell_word(&flow.name))))
    }

    /// A view that is back may still lack the rows of some flows that share it.
    fn require_not_lost(&self, target: &Target, states: &[FlowState]) -> Result<()> {
        let is_missing = |flow: &&Flow| {
            location_of(&flow.into) == target.location && !states.iter().any(|state| state.flow == flow.name)
        };
        if self.force || !self.lost.iter().any(is_missing) {
            return Ok(());
        }
        let part = if target.view.is_some() { "some flows' part of " } else { "" };
        Err(Error::held(format!("the warehouse has lost {part}this table, so those rows would leave the lake"))
            .hint("load it again first: mirrorpond run")
            .hint(format!("if they should leave: mirrorpond publish {} --force", shell_word(&self.lake.name))))
    }

    fn send(
        &self,
        table: &Table<'_>,
        target: &Target,
        found: &Found,
        parcel: &Parcel,
        sent: &[PathBuf],
    ) -> Result<Sent> {
        for (at, Upload { file, name, .. }) in
            parcel.uploads.iter().enumerate().filter(|(_, one)| !sent.contains(&one.file))
        {
            self.tell(format!("sending {}, file {} of {}", target.name(), at + 1, parcel.uploads.len()), 0, None);
            table.upload(file, name)?;
        }
        let is_level = table.holds(&found.partition, &parcel.wanted);
        let committed = (!is_level).then(|| table.commit(&found.partition, &parcel.wanted)).transpose()?;
        let (now, retries) = match &committed {
            Some(Committed { partition, retries }) => (partition, *retries),
            None => (&found.partition, 0),
        };
        let removal = table.remove_expired(now);
        // A cancel only leaves that to the next publish.
        let failure = removal.as_ref().err().filter(|_| !self.cancel.is_cancelled());
        let message = failure.map(|error| format!("its rows are published, but old files remain: {error}"));
        let line = Published {
            lake: self.lake.name.clone(),
            table: target.name().to_string(),
            status: if message.is_some() { Status::Partial } else { Status::Success },
            rows: Some(parcel.rows),
            bytes: parcel.uploads.iter().map(|upload| upload.bytes).sum(),
            version: now.version(),
            committed: !is_level,
            retries,
            message,
        };
        Ok(Sent { line, has_files: removal.unwrap_or(true), started_again: parcel.wanted.starts_again })
    }

    fn tell(&self, phase: String, rows: u64, expected: Option<u64>) {
        (self.progress)(Progress { phase, rows, expected });
    }
}
