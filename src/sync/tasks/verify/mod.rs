//! Comparing source and warehouse row by row, and mending what differs.

mod findings;

use super::{gone_files, source_table};
use crate::model::words::{count, excerpt, number};
use crate::model::{Counts, Differences, Error, PeriodSpec, Result, Status};
use crate::source::Findings;
use crate::sync::apply::{TableWriter, columns};
use crate::sync::compare::{absent, copies, lacking, require_readable_keys};
use crate::sync::plan::load::aging_filter;
use crate::sync::plan::{Baseline, ReadRange};
use crate::sync::read::Extractor;
use crate::sync::run::Run;
use crate::sync::stage::Staged;
use crate::warehouse::{Condition, Why, compare, rejects};

struct Verifying<'a> {
    run: &'a Run<'a>,
    writer: TableWriter<'a>,
    extractor: Extractor<'a>,
    range: ReadRange,
    repair: bool,
    /// Rows age out of the flow's filter, or outlive their files, so one that does not come is no fault.
    keeps_absent: bool,
}

pub fn verify(run: &Run<'_>, period: &PeriodSpec, repair: bool) -> Result<()> {
    let name = &run.flow.name;
    let range =
        if period.is_empty() { ReadRange::Everything } else { ReadRange::Period(period.resolve(run.began.date())?) };
    let mut writer = TableWriter::open(run)?;
    let Some(state) = writer.state.clone() else {
        return Err(Error::failed(format!("{name} has not been loaded yet"))
            .hint(format!("load it first: {}", run.command("run", name, ""))));
    };
    let mut extractor = source_table::open(&mut writer)?;
    writer.require_same_key()?;
    extractor.require_unique_key()?;
    if repair {
        source_table::stamp(&mut writer, &mut extractor)?;
    }

    let aging = aging_filter(run.flow);
    if let Some(cause) = &aging {
        run.warn(format!(
            "the rows of {name} depend on {cause}, so those that did not come are neither extra nor made to leave"
        ));
    }
    let outlive_files = gone_files::are_kept_by(run.flow);
    if outlive_files {
        run.say(format!("{name} keeps the rows that no file has any more, so those were not checked"));
    }
    let keeps_absent = aging.is_some() || outlive_files;
    let mut verifying = Verifying { run, writer, extractor, range, repair, keeps_absent };
    verifying.extractor.findings = Some(Findings::default());
    let first = verifying.look()?;
    run.add(Counts { read: first.read, ..Counts::default() });
    let findings = verifying.extractor.findings.take().unwrap_or_default();
    let checked = findings::report(run, &findings);
    // A repair would write the misread values, perhaps over right ones.
    verifying.repair &= !checked.is_misread();
    let differences = if run.flow.key.is_empty() { verifying.keyless(&first)? } else { verifying.keyed(&first)? };
    let (total, is_misread) = (differences.total(), checked.is_misread());
    let Differences { missing, extra, different, .. } = differences;
    run.outcome().differences = Some(Differences { missing, extra, different, ..checked });

    if verifying.repair {
        verifying.writer.revised |= run.outcome().counts.changed() > 0;
        verifying.writer.compared_all = verifying.range == ReadRange::Everything && !verifying.keeps_absent;
        verifying.writer.finish(state)?;
        findings::note_gaps(run, &findings);
        return Ok(());
    }
    let unreadable = first.bad.as_ref().map_or(Ok(0), |bad| bad.count())?;
    if unreadable > 0 {
        run.say(format!("{} could not be carried, and so not compared", count(unreadable, "row")));
        run.outcome().counts.rejected = unreadable;
    }
    if repair {
        run.say("nothing was repaired");
    } else if total > 0 && !is_misread {
        run.say(format!("to mend them: {}", run.repeated_command("")));
    }
    if total + unreadable > 0 || is_misread {
        run.outcome().status = Status::Partial;
    }
    findings::note_gaps(run, &findings);
    Ok(())
}

impl<'a> Verifying<'a> {
    fn scope(&self) -> Result<Condition> {
        self.extractor.condition(&self.range)
    }

    /// Those of the stored rows in `scope` that are extra if they do not come.
    fn expected(&self, scope: &Condition) -> Condition {
        if self.keeps_absent { Condition::Nothing } else { scope.clone() }
    }

    fn look(&mut self) -> Result<Staged<'a>> {
        let mut staged = source_table::read(&self.writer, &mut self.extractor, &self.range)?;
        self.run.progress("comparing", staged.read, Some(staged.read));
        columns::fit(&mut self.writer, &mut staged)?;
        if self.range != ReadRange::Everything {
            staged.read -= staged.rows.retain(&self.scope()?)?;
        }
        staged.settle_repeats(self.run, &self.writer.table, &self.extractor.layout)?;
        Ok(staged)
    }

    fn show(&self, what: &str, total: u64, first: impl FnOnce() -> Result<Vec<String>>) -> Result<u64> {
        if total > 0 {
            let first: Vec<String> = first()?.iter().map(|text| excerpt(text, 120)).collect();
            let more = if (first.len() as u64) < total { ", …" } else { "" };
            self.run.say(format!("{} {what}: {}{more}", number(total), first.join(", ")));
        }
        Ok(total)
    }

    fn read_nothing(&self, staged: &Staged<'a>) -> bool {
        self.range == ReadRange::Everything && staged.read == 0
    }

    fn keyed(&mut self, first: &Staged<'a>) -> Result<Differences> {
        let scope = self.scope()?;
        require_readable_keys(first, &self.extractor.layout)?;
        let table = &self.writer.table;
        self.writer.baseline = Baseline { live: table.count_live(&scope)?, read_nothing: self.read_nothing(first) };
        let seen = compare::differences(table, &first.rows)?;
        let absent = absent(first, table, &self.expected(&scope))?;
        let suspects = seen.missing.union(&seen.cancelled)?.union(&seen.different)?.union(&absent)?;
        if self.repair {
            if self.range == ReadRange::Everything {
                rejects::clear(table)?;
            }
            self.writer.note_rejects(first, &self.extractor.layout)?;
        }
        if suspects.count()? == 0 {
            return Ok(Differences::default());
        }

        let second = source_table::look_up(&mut self.writer, &mut self.extractor, &suspects)?;
        let table = &self.writer.table;
        let found = compare::differences(table, &second.rows)?;
        let gone = lacking(&second, &table.live_keys(&self.expected(&Condition::All))?.found_in(&suspects)?)?;
        let in_flux = compare::in_flux(table, &first.rows, &second.rows)?;
        if in_flux.count()? > 0 {
            self.run.warn(format!(
                "{} changed at the source during the comparison, and did not count",
                count(in_flux.count()?, "row")
            ));
        }
        let missing = found.missing.except(&in_flux)?;
        let extra = gone.union(&found.cancelled.except(&in_flux)?)?;
        let different = second.rows.with_keys(&found.different.except(&in_flux)?)?;
        let differences = Differences {
            missing: self.show("missing", missing.count()?, || missing.sample())?,
            extra: self.show("extra", extra.count()?, || extra.sample())?,
            different: self.show("different", different.count()?, || compare::differing_columns(table, &different))?,
            ..Differences::default()
        };
        if self.repair {
            let wrong = found.missing.union(&found.cancelled)?.union(&found.different)?;
            self.writer.apply(&compare::soft_deletes(&gone, Why::Absent)?)?;
            self.writer.apply(&compare::upserts(table, &second.rows.with_keys(&wrong)?)?)?;
        }
        Ok(differences)
    }

    fn keyless(&mut self, first: &Staged<'a>) -> Result<Differences> {
        let scope = self.scope()?;
        let seen = copies(first, &self.writer.table, &self.expected(&scope), &Condition::All)?;
        if self.repair {
            rejects::clear_nameless(&self.writer.table, &scope)?;
            self.writer.note_rejects(first, &self.extractor.layout)?;
        }
        if seen.to_add + seen.to_remove == 0 {
            return Ok(Differences::default());
        }

        // Without a key, the only way to look at a suspect again is to read it all again.
        let second = self.look()?;
        let table = &self.writer.table;
        let found = copies(&second, table, &self.expected(&scope), &Condition::All)?;
        let lasting = found.shared_with(&seen)?;
        let differences = Differences {
            missing: self.show("missing", lasting.to_add, || lasting.missing().sample())?,
            extra: self.show("extra", lasting.to_remove, || lasting.extra().sample())?,
            ..Differences::default()
        };
        if self.repair {
            self.writer.baseline =
                Baseline { live: table.count_live(&scope)?, read_nothing: self.read_nothing(&second) };
            self.writer.apply(&found.changes(table)?)?;
        }
        Ok(differences)
    }
}
