//! Looking for a planted value in everything that a project's commands leave behind.

use hmac::{Hmac, KeyInit, Mac};

use super::{Output, Project};

/// DuckDB compresses what repeats, so these share nothing with each other or with any other value.
pub const PLANTED: &str = "Zq7#xW93kfLp";
pub const PLANTED_TOO: &str = "Hv2~mB58jdRt";
pub const MASK_KEY: &str = "c0rrect-h0rse-battery";

/// The mask `hash` of a text.
pub fn hashed(text: &str) -> String {
    let mac = Hmac::<sha2::Sha256>::new_from_slice(MASK_KEY.as_bytes()).unwrap();
    hex::encode(mac.chain_update(text).finalize().into_bytes())
}

impl Project {
    /// Adds the key to the config, and a command that keeps each notice in `out/notices`.
    pub fn add_mask_key(&self) {
        let config = std::fs::read_to_string(self.path("mirrorpond.yaml")).unwrap();
        let notify = if cfg!(unix) { "notify: {command: [sh, -c, 'cat >> out/notices']}" } else { "" };
        std::fs::create_dir_all(self.path("out")).unwrap();
        self.configure(&format!("{config}\nmask_key: {MASK_KEY}\n{notify}\n"));
    }

    /// Runs a command with every log on, and keeps all that it prints in `out/printed`.
    pub fn watched(&self, args: &[&str], failpoint: &str) -> Output {
        let mut command = self.command(args);
        command.env("MIRRORPOND_LOG", "warn,mirrorpond=trace,runs=trace").env("MIRRORPOND_FAILPOINT", failpoint);
        let output = Output::from(command.output().unwrap());
        let earlier = std::fs::read_to_string(self.path("out/printed")).unwrap_or_default();
        self.write("out/printed", earlier + &output.text());
        output
    }

    /// Drops what was printed and notified so far, and any backup or export.
    pub fn clear_out(&self) {
        std::fs::remove_dir_all(self.path("out")).unwrap();
        std::fs::create_dir(self.path("out")).unwrap();
    }

    /// The files under `data` and `out` that hold any of `values`.
    pub fn files_with(&self, values: &[&str]) -> Vec<String> {
        let root = glob::Pattern::escape(self.dir().to_str().unwrap());
        let files =
            ["data", "out"].into_iter().flat_map(|folder| glob::glob(&format!("{root}/{folder}/**/*")).unwrap());
        let holds = |path: &std::path::PathBuf| {
            std::fs::read(path)
                .is_ok_and(|bytes| values.iter().any(|value| memchr::memmem::find(&bytes, value.as_bytes()).is_some()))
        };
        files
            .flatten()
            .filter(holds)
            .map(|path| path.strip_prefix(self.dir()).unwrap().to_str().unwrap().replace('\\', "/"))
            .collect()
    }

    /// No file holds a planted value or the key.
    #[track_caller]
    pub fn assert_no_trace(&self) {
        assert_eq!(self.files_with(&[PLANTED, PLANTED_TOO, MASK_KEY]), [""; 0]);
    }

    #[track_caller]
    pub fn assert_traces_in(&self, files: &[&str]) {
        let found = self.files_with(&[PLANTED, PLANTED_TOO]);
        assert!(files.iter().all(|file| found.iter().any(|one| one.starts_with(file))), "only {found:?} of {files:?}");
    }
}
