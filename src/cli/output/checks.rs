//! How a check ended, for `test` and for a step.

use super::print;
use crate::model::words::count;
use crate::scheduler::checks::Tested;

pub fn print(tested @ Tested { check, result, first, error }: &Tested, json: bool) {
    match (result.rows.zip(first.as_ref()), error) {
        _ if json => print::json(tested),
        (_, Some(error)) => {
            print::line(format_args!("check {check}: failed"));
            print::note(format_args!("error: {error}"));
        }
        (Some((rows @ 1.., first)), _) => {
            let shown = if first.truncated { format!(", the first {}", first.rows.len()) } else { String::new() };
            print::line(format_args!("check {check}: held by {}{shown}:\n{}", count(rows, "row"), first.drawn()));
        }
        _ => print::line(format_args!("check {check}: success")),
    }
}
