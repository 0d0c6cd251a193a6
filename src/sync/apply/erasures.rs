//! Keeping erased keys out of a flow's table.

use crate::model::{Error, Result};
use crate::sync::plan::layout::stored_name;
use crate::sync::run::Run;
use crate::warehouse::{Erased, FlowState, Observations};

/// Tells the run of the flow's erased keys, which hold in whatever table it loads.
pub fn settle(run: &Run<'_>, states: &[FlowState], observations: &mut Observations) -> Result<()> {
    let Some(erased) = Erased::of(&run.flow.name, states) else { return Ok(()) };
    let is_in_key = |name: &str| run.flow.key.iter().any(|key| stored_name(key).to_lowercase() == name.to_lowercase());
    if erased.key.len() != run.flow.key.len() || !erased.key.iter().all(|column| is_in_key(&column.name)) {
        return Err(changed_key(run));
    }
    erased.note_in(observations);
    run.erased.get_or_init(|| erased);
    Ok(())
}

pub fn changed_key(run: &Run<'_>) -> Error {
    Error::failed("the key or its type cannot change, since erased rows are known by it and would come back")
        .hint("put the key back as it was")
        .hint(format!(
            "or drop all rows, and the erasures with them: {}",
            run.command("purge", &run.flow.name, " --all")
        ))
}
