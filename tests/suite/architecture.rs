//! The rules of `docs/architecture.md`, checked against the source's imports.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};

/// Lowest first. A layer may import only from earlier rows.
const LAYERS: [&[&str]; 9] = [
    &["model"],
    &["os"],
    &["config"],
    &["source", "warehouse", "state", "lake"],
    &["sync"],
    &["scheduler"],
    &["users"],
    &["endpoint", "console"],
    &["cli"],
];

/// A module or an item, cut at each `::`.
type Name = Vec<String>;

#[derive(Default)]
struct Module {
    uses: Vec<Name>,
    reexports: Vec<Name>,
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        let names = flatten(&item.tree, &[]);
        if matches!(item.vis, syn::Visibility::Inherited) { &mut self.uses } else { &mut self.reexports }.extend(names);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.uses.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }

    // `pub(in path)` imports nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if item.ident != "tests" {
            visit::visit_item_mod(self, item);
        }
    }
}

fn flatten(tree: &syn::UseTree, prefix: &[String]) -> Vec<Name> {
    let with = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
    match tree {
        syn::UseTree::Path(path) => flatten(&path.tree, &with(&path.ident)),
        syn::UseTree::Name(name) => vec![with(&name.ident)],
        syn::UseTree::Rename(name) => vec![with(&name.ident)],
        syn::UseTree::Glob(_) => vec![prefix.to_vec()],
        syn::UseTree::Group(group) => group.items.iter().flat_map(|tree| flatten(tree, prefix)).collect(),
    }
}

/// The module that defines what `from` calls `name`. `None` for another crate's.
fn resolve(modules: &BTreeMap<Name, Module>, from: &[String], name: &[String]) -> Option<Name> {
    let mut at = from.to_vec();
    for (index, segment) in name.iter().enumerate() {
        let child = [&at[..], &name[index..=index]].concat();
        match segment.as_str() {
            "crate" => at.clear(),
            "super" => drop(at.pop()),
            "self" => {}
            _ if modules.contains_key(&child) => at = child,
            _ if index == 0 => return None,
            _ => {
                let reexport = modules.get(&at)?.reexports.iter().find(|export| export.last() == Some(segment));
                return reexport.map_or(Some(at.clone()), |export| resolve(modules, &at, export));
            }
        }
    }
    Some(at)
}

/// Each module with one that it imports.
fn imports() -> BTreeSet<(Name, Name)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut modules = BTreeMap::<Name, Module>::new();
    for file in glob::glob(&format!("{}/*/**/*.rs", glob::Pattern::escape(root.to_str().unwrap()))).unwrap().flatten() {
        let path = file.strip_prefix(&root).unwrap().with_extension("");
        let name: Name =
            path.iter().map(|part| part.to_str().unwrap().to_owned()).filter(|part| part != "mod").collect();
        if !path.ends_with("tests") {
            modules
                .entry(name)
                .or_default()
                .visit_file(&syn::parse_file(&std::fs::read_to_string(&file).unwrap()).unwrap());
        }
    }
    let uses = modules.iter().flat_map(|(from, module)| module.uses.iter().map(move |name| (from, name)));
    uses.filter_map(|(from, name)| Some((from.clone(), resolve(&modules, from, name).filter(|to| to != from)?)))
        .collect()
}

#[track_caller]
fn assert_none(breaks: impl Fn(&[String], &[String]) -> bool) {
    let imports = imports();
    assert!(imports.iter().any(|(from, to)| from[0] == "cli" && to[0] == "scheduler"), "imports were not found");
    let broken = imports.iter().filter(|(from, to)| breaks(from, to));
    let broken: Vec<_> = broken.map(|(from, to)| format!("{} imports {}", from.join("::"), to.join("::"))).collect();
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn a_layer_imports_only_those_below_it() {
    let height = |module: &[String]| LAYERS.iter().position(|row| row.contains(&&*module[0])).expect("a listed layer");
    assert_none(|from, to| from[0] != to[0] && height(to) >= height(from));
}

#[test]
fn reading_and_applying_know_nothing_of_each_other() {
    let step = |module: &[String]| module[..module.len().min(2)].join("::");
    assert_none(|from, to| {
        matches!(
            (&*step(from), &*step(to)),
            ("sync::read", "sync::apply") | ("sync::apply", "sync::read") | ("sync::read", "warehouse::apply")
        )
    });
}

#[test]
fn no_modules_of_the_core_import_each_other_in_a_circle() {
    // An import joins the two files or folders that lie side by side where the paths part.
    let siblings = |(from, to): (Name, Name)| {
        let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
        let side =
            |name: &Name| format!("{}/{}", name[..shared].join("/"), name.get(shared).map_or("mod", |part| part));
        (shared > 0 && ["sync", "warehouse", "source"].contains(&&*from[0])).then(|| (side(&from), side(&to)))
    };
    let mut edges: BTreeSet<(String, String)> = imports().into_iter().filter_map(siblings).collect();
    assert!(edges.contains(&("sync/tasks".into(), "sync/read".into())));
    loop {
        let (starts, ends): (BTreeSet<_>, BTreeSet<_>) = edges.iter().cloned().unzip();
        let before = edges.len();
        edges.retain(|(from, to)| ends.contains(from) && starts.contains(to));
        if edges.len() == before {
            break;
        }
    }
    assert!(edges.is_empty(), "{edges:#?}");
}
