//! Every link within the manual leads somewhere.

use std::path::{Path, PathBuf};

use super::page::{Page, root};

fn pages() -> Vec<PathBuf> {
    let docs = std::fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|kind| kind == "md")).chain([root().join("README.md")]).collect()
}

fn links(page: &Path) -> Vec<String> {
    let outside_code: String = Page::read(page).prose.split('`').step_by(2).collect();
    let targets = outside_code.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
    targets.filter(|target| !target.contains("://")).map(str::to_owned).collect()
}

/// As GitHub makes them from the headings.
fn anchors(page: &Path) -> Vec<String> {
    let prose = Page::read(page).prose.to_lowercase();
    let headings = prose.lines().filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches('#').trim());
    headings
        .map(|title| title.replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), ""))
        .collect()
}

#[test]
fn every_link_and_anchor_resolves() {
    let (mut anchored, mut broken) = (0, Vec::new());
    for page in pages() {
        for link in links(&page) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.parent().unwrap().join(file) };
            anchored += usize::from(!anchor.is_empty());
            let resolves = target.exists() && (anchor.is_empty() || anchors(&target).contains(&anchor.to_owned()));
            if !resolves {
                broken.push(format!("{}: {link}", page.strip_prefix(root()).unwrap().display()));
            }
        }
    }
    assert!(anchored > 0, "no link was found");
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_links_to_every_page() {
    let readme = root().join("README.md");
    let listed: Vec<PathBuf> = links(&readme).iter().map(|link| root().join(link)).collect();
    let missing: Vec<PathBuf> = pages().into_iter().filter(|page| *page != readme && !listed.contains(page)).collect();
    assert!(missing.is_empty(), "{missing:#?}");
}
