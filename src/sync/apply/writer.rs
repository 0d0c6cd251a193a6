//! The writer of one flow's table during a run.

use super::row_security::RowSecurity;
use super::{constants, erasures, history, masks, ownership};
use crate::config::{Flow, Origin};
use crate::model::words::{count, excerpt, sample};
use crate::model::{Error, Mode, Result, Status, TableName};
use crate::sync::plan::{Baseline, Layout, guards};
use crate::sync::run::Run;
use crate::sync::stage::Staged;
use crate::warehouse::{
    self, ChangeSet, Condition, FlowState, FlowTable, Leaving, Manner, Observations, Rows, flow_state, rejects,
};

pub struct TableWriter<'a> {
    pub run: &'a Run<'a>,
    pub table: FlowTable<'a>,
    /// `None` until the flow's first load.
    pub state: Option<FlowState>,
    /// Those of `state`, and what this run adds. They commit with it.
    pub observations: Observations,
    pub row_security: RowSecurity,
    /// The run has looked for every live row at the source.
    pub compared_all: bool,
    /// A task sets it before it lets rows leave.
    pub baseline: Baseline,
    /// The table takes whatever types arrive, as a transform's does when it is replaced whole.
    pub follows_source: bool,
    /// The run changed rows in a way that a reader with a cursor would miss.
    pub revised: bool,
    /// A row that the read missed was found by its key, and stays live.
    pub found_missed: bool,
    /// The run has seen that the flow has no rejects, and has added none.
    pub lacks_rejects: bool,
    /// See [`ownership::states_around`].
    pub states: Vec<FlowState>,
    /// A column of the key took a type under which two keys may be one.
    pub(super) key_retyped: bool,
    /// The columns that have just lost their mask, in lower case.
    pub(super) unmasked: Vec<String>,
}

impl<'a> TableWriter<'a> {
    pub fn open(run: &'a Run<'a>) -> Result<Self> {
        let (flow, states) = (run.flow, masks::convert(run, ownership::settle(run)?)?);
        let mut table = FlowTable::open(run.tx, &flow.into, &flow.name, run.context.run)?;
        // A state whose table was dropped by hand describes nothing.
        let state = states.iter().find(|state| table.exists() && state.flow == flow.name && state.table == flow.into);
        table.key = state.map(|state| state.key.clone()).unwrap_or_default();
        table.deleted_when = flow.deleted_when.clone().map_or(Condition::Nothing, Condition::Sql);
        let mut state = state.cloned();
        if let Some(state) = &mut state
            && states.iter().any(|other| other.flow == flow.name && other.loaded_at > state.loaded_at)
        {
            // The flow has loaded another table since, and a feed's progress is that table's.
            state.fingerprint = "moved back".to_owned();
        }
        let mut observations = state.as_ref().map(|state| state.observations.clone()).unwrap_or_default();
        history::settle(run, &table)?;
        erasures::settle(run, &states, &mut observations)?;
        let masks = masks::settle(run, &table, &states, state.as_mut(), &mut observations)?;
        let revised = constants::settle(run, &mut table, &states, &mut observations)? || masks.added;
        let (baseline, follows_source) = (Baseline::default(), false);
        Ok(Self {
            run,
            table,
            state,
            row_security: RowSecurity::stored(&observations),
            compared_all: false,
            observations,
            baseline,
            follows_source,
            revised,
            found_missed: false,
            lacks_rejects: false,
            states,
            key_retyped: false,
            unmasked: masks.removed,
        })
    }

    pub fn is_shared(&self) -> bool {
        let Flow { name, into, .. } = self.run.flow;
        self.states.iter().any(|state| state.table == *into && state.flow != *name)
    }

    /// A transform waits for the first load of each view that it reads.
    pub fn require_inputs(&self) -> Result<()> {
        let Origin::Warehouse { reads, .. } = &self.run.flow.origin else { return Ok(()) };
        let loaded =
            |table: &TableName| *table == self.run.flow.into || self.states.iter().any(|state| state.table == *table);
        match self.run.context.settings.flows.values().find(|flow| reads.contains(&flow.into) && !loaded(&flow.into)) {
            Some(input) => Err(Error::failed(format!("it reads {}, which has not been loaded yet", input.into))
                .hint(format!("load that first: {}", self.run.command("run", &input.name, "")))),
            None => Ok(()),
        }
    }

    pub fn key_changed(&self) -> bool {
        let within =
            |a: &[String], b: &[String]| a.iter().all(|name| b.iter().any(|other| other.eq_ignore_ascii_case(name)));
        let key = &self.table.key;
        self.key_retyped
            || self.state.as_ref().is_some_and(|state| !(within(&state.key, key) && within(key, &state.key)))
    }

    /// Only a load brings the table in line with a new key.
    pub fn require_same_key(&self) -> Result<()> {
        if self.key_changed() {
            return Err(Error::failed("the flow's key has changed since its last load")
                .hint(format!("load it first: {}", self.run.command("run", &self.run.flow.name, ""))));
        }
        Ok(())
    }

    /// Takes the rows that were staged in its place as the table, and forgets any earlier one.
    pub fn found(&mut self, rows: &Rows<'_>) -> Result<()> {
        self.table.found(rows)?;
        flow_state::forget_dropped(self.run.tx, &self.run.flow.into)?;
        flow_state::forget_bookkeeping(self.run.tx, &self.run.flow.name)
    }

    /// Brings the list of rejects up to date with the rows of `staged`.
    pub fn note_rejects(&self, staged: &Staged<'a>, layout: &Layout) -> Result<()> {
        for rows in std::iter::once(staged.all()).chain(&staged.bad).filter(|_| !layout.key.is_empty()) {
            rejects::clear_keys(&self.table, rows)?;
        }
        staged.bad.as_ref().map_or(Ok(()), |bad| rejects::add(&self.table, bad, &layout.source_key()))
    }

    /// Writes `changes`, unless a guard holds the run.
    pub fn apply(&self, changes: &ChangeSet<'_>) -> Result<()> {
        changes.leaving.iter().try_for_each(|leaving| self.guard(leaving))?;
        if changes.flagged > 0 {
            let baseline = Baseline { live: self.table.count_live(&Condition::All)?, read_nothing: false };
            if let Some(objection) = guards::objection(changes.flagged, baseline, self.run.flow.max_deleted) {
                self.run.warn(format!(
                    "deleted_when soft-deletes {}; if the source did not flag them, mend the condition",
                    objection.text
                ));
            }
        }
        warehouse::apply(&self.table, changes)?;
        self.run.add(changes.counts);
        Ok(())
    }

    fn guard(&self, Leaving { count, rows, manner }: &Leaving<'_>) -> Result<()> {
        let (run, flow) = (self.run, self.run.flow);
        let may_go_ahead = run.is_forced() || matches!(flow.origin, Origin::Warehouse { .. });
        // Not the net loss, in which new rows would make up for hidden ones.
        let may_be_hidden = self.row_security.may_hide_rows && *manner != Manner::RemoveRepeatedKeys;
        let hidden = if may_be_hidden { rows.count()? } else { 0 };
        let objection = match guards::objection(*count, self.baseline, flow.max_deleted) {
            Some(objection) if !objection.forceable => Some(objection),
            objection => (hidden > 0).then(|| guards::hidden(hidden)).or(objection),
        };
        let Some(objection) = objection.filter(|objection| !(objection.forceable && may_go_ahead)) else {
            if *count > 0 && *manner == Manner::SoftDelete && run.task.is_dry() {
                run.say(format!("first keys to soft-delete: {}", rows.sample()?.join(", ")));
            }
            return Ok(());
        };
        let what = match run.outcome().mode {
            Mode::Sweep => "sweep".to_owned(),
            Mode::Verify => "repair".to_owned(),
            mode => format!("{mode} run"),
        };
        let (verb, things) = match manner {
            Manner::SoftDelete => ("soft-delete", "keys"),
            Manner::RemoveCopies => ("remove", "rows"),
            Manner::RemoveRepeatedKeys => ("remove", "repeated keys"),
        };
        let first: Vec<String> = rows.sample()?.iter().map(|text| excerpt(text, 80)).collect();
        let error = Error::held(format!("{what} of {} would {verb} {}", flow.name, objection.text))
            .hint(format!("first {things}: {}", sample(&first, first.len())));
        run.outcome().forceable = objection.forceable;
        Err(if objection.forceable {
            error.hint(format!("if they really are gone: {}", run.repeated_command(" --force")))
        } else {
            error
        })
    }

    /// The state for a load that began with this run, with what the last load left in it.
    pub fn next_state(&self) -> FlowState {
        let (flow, table, key) = (self.run.flow.name.clone(), self.run.flow.into.clone(), self.table.key.clone());
        FlowState { flow, table, key, loaded_at: self.run.began.timestamp(), ..self.state.clone().unwrap_or_default() }
    }

    /// Stores `state`, to commit with the rows.
    pub fn finish(mut self, mut state: FlowState) -> Result<()> {
        let (run, counts) = (self.run, self.run.outcome().counts);
        if self.revised || counts.deleted + counts.restored > 0 {
            state.revision = run.context.run;
        }
        self.row_security.may_hide_rows &= !(self.compared_all || run.is_forced());
        if self.row_security.may_hide_rows && self.row_security.has_changed {
            run.warn("the source's row security has changed, so the login may not see all the rows that are stored");
        }
        self.row_security.store(&mut self.observations);
        masks::note_key(run, &self.table, &mut self.observations);
        (state.last_run, state.observations) = (run.context.run, self.observations);
        let rejected = if self.lacks_rejects { 0 } else { rejects::count(&self.table)? };
        if rejected > 0 {
            // The first line passes for the cause of the status.
            let notes = run.outcome().message.take();
            run.say(format!("{} could not be carried; see _mirrorpond.rejects", count(rejected, "row")));
            notes.into_iter().for_each(|notes| run.say(notes));
            let mut outcome = run.outcome();
            (outcome.status, outcome.counts.rejected) = (Status::Partial, rejected);
        }
        if run.task.is_dry() {
            run.say("dry run: nothing was changed");
            return Ok(());
        }
        self.table.refresh_view()?;
        state.save(run.tx)
    }
}
