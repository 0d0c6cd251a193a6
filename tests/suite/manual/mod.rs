//! The README and the pages of `docs/`.

mod links;
pub mod page;
#[cfg(unix)]
mod tutorial;

use crate::support::Project;
use page::{Page, without_timing};

#[test]
fn the_readme_quotes_the_demo() {
    let told = Project::empty().cli("demo .").exits(0).stdout;
    let mut told = told.lines().map(without_timing);
    let readme = Page::read("README.md");
    let quote = readme.blocks.iter().find(|block| block.language == "console").unwrap();
    for line in quote.text.lines().map(without_timing) {
        assert!(told.any(|said| said == line), "the demo does not go on with {line:?}");
    }
}

#[test]
fn the_readmes_config_is_valid() {
    let readme = Page::read("README.md");
    let config = readme.blocks.iter().find(|block| block.language == "yaml").unwrap();
    Project::new(&config.text).with_env("ERP_PASSWORD", "secret").cli("schedule list").exits(0).says("nightly");
}

#[test]
fn the_packages_are_named_with_this_version() {
    for name in ["README.md", "docs/install.md", "docs/tutorial.md"] {
        let text = std::fs::read_to_string(page::root().join(name)).unwrap();
        let rests = text.split("mirrorpond").filter_map(|rest| rest.strip_prefix(['-', '_']));
        let versions: Vec<&str> = rests.filter(|rest| rest.starts_with(char::is_numeric)).collect();
        assert!(!versions.is_empty(), "{name} names no package");
        assert!(
            versions.iter().all(|rest| rest.starts_with(env!("CARGO_PKG_VERSION"))),
            "{name} names another version"
        );
    }
}
