//! What needs attention among many flows: the worst first, and each cause once.

use std::io::{self, IsTerminal};

use super::print;
use crate::model::words::{number, sample};
use crate::scheduler::Health;

/// More flows than this don't fit on a screen.
pub const FEW_FLOWS: usize = 20;
const NAMES_SHOWN: usize = 8;

/// A pipe gets a line for each flow, since a program may read it.
pub fn sums_up(flows: usize) -> bool {
    flows > FEW_FLOWS && io::stdout().is_terminal()
}

#[derive(Default)]
pub struct Attention {
    groups: Vec<Group>,
}

struct Group {
    health: Health,
    cause: String,
    /// The cause without the name of its flow's table.
    pattern: String,
    text: String,
    flows: Vec<String>,
}

impl Attention {
    /// `text` is what would be printed for this flow alone, and `cause` the part of it that others may share.
    pub fn add(&mut self, health: Health, flow: &str, cause: &str, text: String) {
        let table = flow.rsplit_once('@').map_or(flow, |(table, _)| table);
        let pattern = without(&without(cause, flow), table);
        // A run that was not tried quotes the one that was.
        let quotes = |outer: &str, inner: &str| outer.strip_suffix(inner).is_some_and(|head| head.ends_with(": "));
        let is_alike = |group: &&mut Group| {
            group.health == health
                && (group.cause == cause
                    || group.pattern == pattern
                    || quotes(cause, &group.cause)
                    || quotes(&group.cause, cause))
        };
        match self.groups.iter_mut().find(is_alike) {
            Some(group) if group.flows.iter().any(|other| other == flow) => {}
            Some(group) if quotes(&group.cause, cause) => {
                (group.cause, group.pattern, group.text) = (cause.to_owned(), pattern, text);
                group.flows.insert(0, flow.to_owned());
            }
            Some(group) => group.flows.push(flow.to_owned()),
            None => {
                self.groups.push(Group { health, cause: cause.to_owned(), pattern, text, flows: vec![flow.to_owned()] })
            }
        }
    }

    /// Each group ends with an empty line.
    pub fn print(mut self) {
        self.groups.sort_by_key(|group| group.health);
        for Group { text, flows, .. } in self.groups {
            print::line(text);
            if let others @ [_, ..] = &flows[1..] {
                let (count, names) = (number(others.len() as u64), sample(others, NAMES_SHOWN));
                print::line(format_args!("  the same for {count} more: {names}"));
            }
            print::line("");
        }
    }
}

/// `text` without `name`, where that is a whole word.
fn without(text: &str, name: &str) -> String {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut rest, mut from) = (String::new(), 0);
    for (at, _) in text.match_indices(name) {
        if !text[..at].ends_with(is_in_word) && !text[at + name.len()..].starts_with(is_in_word) {
            rest += &text[from..at];
            from = at + name.len();
        }
    }
    rest + &text[from..]
}
