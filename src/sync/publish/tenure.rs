//! Whether this warehouse may publish under its site's name.

use jiff::Timestamp;
use sha2::{Digest, Sha256};

use crate::config::{Lake, Settings};
use crate::lake::{Claim, Store};
use crate::model::words::shell_word;
use crate::model::{Cancel, Error, Result, TableName};
use crate::state::{Publisher, State};

pub struct Tenure<'a> {
    store: &'a Store<'a>,
    lake: &'a Lake,
    state: &'a State,
    pub publisher: Publisher,
    /// As the lake has it.
    pub claim: Option<Claim>,
}

impl<'a> Tenure<'a> {
    pub fn read(store: &'a Store<'a>, lake: &'a Lake, state: &'a State) -> Result<Self> {
        Ok(Self { store, lake, state, claim: store.claim()?, publisher: state.publisher(lake)? })
    }

    /// Else a share that is not mounted would be made anew on this machine's own disk.
    pub fn require_mounted(&self) -> Result<()> {
        if self.publisher.claims.is_empty() || !(self.store.lacks_folder() || self.store.has_empty_folder()) {
            return Ok(());
        }
        let Lake { name, address, .. } = self.lake;
        Err(Error::failed(format!("the folder {address} is gone or empty, though this site has published to it")).hint(
            format!("mount it again; or, to start a new lake there: mirrorpond publish {} --force", shell_word(name)),
        ))
    }

    /// A warning for each name that this warehouse still holds, and no longer publishes as. Its rows are not taken
    /// away, since the warehouse may be a copy of one that goes on under that name.
    pub fn former_names(&self, settings: &Settings, cancel: &Cancel) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        for site in self.state.other_sites(self.lake)? {
            if settings.lakes.values().any(|lake| lake.address == self.lake.address && lake.site == site) {
                continue;
            }
            let former = Lake { site, ..self.lake.clone() };
            let store = Store::open(&former, cancel)?;
            let Ok(tenure) = Tenure::read(&store, &former, self.state) else { continue };
            if tenure.require_own().is_ok() && tenure.claim.is_some_and(|claim| !claim.tables.is_empty()) {
                warnings.push(format!(
                    "the lake still has the rows that this warehouse published as {0}, so totals may count them twice; \
                     unless another copy goes on as {0}, add a lake with `site: {0}` and `tables: none`",
                    former.site
                ));
            }
        }
        Ok(warnings)
    }

    fn own_name(&self) -> String {
        hex::encode(&Sha256::digest(&self.publisher.secret)[..16])
    }

    /// A restored warehouse takes the place of the one that was backed up. Any other copy is a second warehouse.
    pub fn require_own(&self) -> Result<()> {
        let Publisher { claims, restored_at, .. } = &self.publisher;
        match &self.claim {
            Some(claim) if claim.warehouse != self.own_name() => Err(self.taken("another warehouse")),
            Some(Claim { claimed_at, .. }) if !claims.contains(claimed_at) && *restored_at < Some(*claimed_at) => {
                Err(self.taken("another copy of this warehouse"))
            }
            _ => Ok(()),
        }
    }

    fn taken(&self, holder: &str) -> Error {
        let Lake { name, site, address, .. } = self.lake;
        Error::held(format!("{holder} publishes to {address} as the site {site}"))
            .hint("if both are in use, give this one another `site`")
            .hint(format!("to replace its rows with this one's: mirrorpond publish {} --force", shell_word(name)))
    }

    /// Before anything of these tables is written.
    pub fn renew(&mut self, tables: Vec<TableName>) -> Result<()> {
        if self.claim.is_none() {
            self.store.try_writing()?;
        }
        let claim = Claim { warehouse: self.own_name(), claimed_at: Timestamp::now().as_microsecond(), tables };
        let seen = self.claim.as_ref().filter(|_| self.require_own().is_ok()).map(|claim| claim.claimed_at);
        self.state.note_claim(self.lake, seen, claim.claimed_at)?;
        if !self.store.put_claim(&claim, self.claim.is_none())? {
            return Err(self.taken("another warehouse"));
        }
        self.publisher.claims.push(claim.claimed_at);
        self.claim = Some(claim);
        Ok(())
    }
}
