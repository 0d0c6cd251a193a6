//! What all the values of one column of one file have in common.

use super::evidence::{Evidence, Sighting};
use crate::config::DecimalMark;
use crate::model::ColumnType;
use crate::source::convert::{Cell, Inference, with_json};
use crate::source::files::row::{Kind, shown};
use crate::source::files::spelling::date::{self, WrittenDate};
use crate::source::files::spelling::number::{self, Look};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Number,
    Time,
    Truth,
    Code,
    Text,
}

impl Family {
    pub const ALL: [Self; 5] = [Self::Number, Self::Time, Self::Truth, Self::Code, Self::Text];

    /// `None` for a cell with no value to judge.
    pub fn of(kind: Kind, text: &str) -> Option<Self> {
        Profile::default().note(0, kind, text)
    }
}

/// How many values of each [`Family`] there are, and the first of them.
pub type Tally = [(u64, Option<Sighting>); 5];

#[derive(Default)]
struct Numbers {
    inference: Inference,
    /// A plain number within these lengths changes nothing.
    lengths: [usize; 3],
}

impl Numbers {
    #[inline]
    fn note_plain(&mut self, text: &str, lengths: [usize; 3]) {
        if lengths.iter().zip(self.lengths).any(|(length, known)| *length > known) {
            self.lengths = std::array::from_fn(|at| lengths[at].max(self.lengths[at]));
            self.inference.note(Cell::Number(text), text);
        }
    }

    fn note(&mut self, text: &str) {
        match number::plain_lengths(text) {
            Some(lengths) => self.note_plain(text, lengths),
            None => self.inference.note(Cell::Number(text), text),
        }
    }
}

#[derive(Default)]
pub struct Profile {
    pub has_cells: bool,
    pub tally: Tally,
    pub marks: Evidence,
    pub has_ambiguous_comma: bool,
    pub orders: Evidence,
    pub short_year: Option<Sighting>,
    /// Some number or date needs respelling before it can be converted.
    pub is_respelled: bool,
    /// Those that both marks read alike, and the others under each mark.
    numbers: Numbers,
    marked: [Numbers; 2],
    times: Inference,
    json: Inference,
    plain: [String; 2],
}

impl Profile {
    #[inline]
    pub fn note(&mut self, row: u64, kind: Kind, text: &str) -> Option<Family> {
        self.has_cells = true;
        let family = match kind {
            Kind::Written | Kind::Moment => self.note_written(row, text),
            Kind::Float => {
                self.numbers.note(&shown(text));
                Family::Number
            }
            Kind::Json => {
                with_json(text, |cell| self.json.note(cell, str::from_utf8(cell.bytes()).unwrap_or_default()));
                return None;
            }
            _ => return None,
        };
        let (count, first) = &mut self.tally[family as usize];
        *count += 1;
        Sighting::keep_first(first, row, text);
        Some(family)
    }

    #[inline]
    fn note_written(&mut self, row: u64, text: &str) -> Family {
        match number::plain_lengths(text) {
            Some(lengths @ [_, 0, _]) => self.numbers.note_plain(text, lengths),
            // With three places it may be a thousand, until another value shows that the mark is a point.
            Some(lengths @ [_, places, _]) if places != 3 || self.marks.only[0].is_some() => {
                Sighting::keep_first(&mut self.marks.only[0], row, text);
                self.marked[0].note_plain(text, lengths);
            }
            _ if self.times.note_time(text) => return Family::Time,
            _ if text.trim_ascii_start().starts_with(|c: char| c.is_ascii_alphabetic())
                && !text.ends_with(ends_date) =>
            {
                let is_truth = ["true", "false"].iter().any(|word| word.eq_ignore_ascii_case(text.trim_ascii()));
                return if is_truth { Family::Truth } else { Family::Text };
            }
            _ => return self.note_spelled(row, text),
        }
        Family::Number
    }

    fn note_spelled(&mut self, row: u64, text: &str) -> Family {
        let looks = DecimalMark::ALL.map(|mark| number::read(text, mark, &mut self.plain[mark as usize]));
        let Some(look) = looks[0].or(looks[1]) else { return self.note_date(row, text) };
        self.is_respelled = true;
        if looks[0] == looks[1] && self.plain[0] == self.plain[1] {
            if look == Look::Number {
                self.numbers.note(&self.plain[0]);
            }
        } else {
            (0..2)
                .filter(|way| looks[*way] == Some(Look::Number))
                .for_each(|way| self.marked[way].note(&self.plain[way]));
            self.has_ambiguous_comma |= !looks.contains(&None) && text.contains(',');
            let only = looks.iter().position(Option::is_none).map(|other| &mut self.marks.only[1 - other]);
            Sighting::keep_first(only.unwrap_or(&mut self.marks.either), row, text);
        }
        if look == Look::Code { Family::Code } else { Family::Number }
    }

    fn note_date(&mut self, row: u64, text: &str) -> Family {
        if text.trim().len() < text.len() && self.times.note_time(text.trim()) {
            self.is_respelled = true;
            return Family::Time;
        }
        let Some(WrittenDate { days, time, has_short_year }) = date::read(text) else { return Family::Text };
        self.is_respelled = true;
        match days {
            _ if has_short_year => Sighting::keep_first(&mut self.short_year, row, text),
            [Some(a), Some(b)] if a == b => {}
            [Some(_), Some(_)] => Sighting::keep_first(&mut self.orders.either, row, text),
            [_, second] => Sighting::keep_first(&mut self.orders.only[usize::from(second.is_some())], row, text),
        }
        // Only the time of day bears on the type.
        match time {
            Some(time) => self.times.note_time(&format!("2000-01-01 {time}")),
            None => self.times.note_time("2000-01-01"),
        };
        Family::Time
    }

    /// Whether it has numbers or dates, and nothing else.
    pub fn is_typed(&self) -> bool {
        let count = |family: Family| self.tally[family as usize].0;
        count(Family::Number) + count(Family::Time) > 0 && count(Family::Text) == 0
    }

    /// The type of its numbers under this mark.
    pub fn numbers(&self, mark: DecimalMark) -> Option<ColumnType> {
        let types = [&self.numbers, &self.marked[mark as usize]].map(|numbers| numbers.inference.final_type());
        types.into_iter().flatten().reduce(|a, b| holding_both(&a, &b))
    }

    pub fn times(&self) -> Option<ColumnType> {
        self.times.final_type()
    }

    pub fn json(&self) -> Option<ColumnType> {
        self.json.final_type()
    }
}

/// Whether a date that starts with its month's name may end so.
fn ends_date(c: char) -> bool {
    c.is_ascii_digit() || c == 'M'
}

/// A type for the values of two.
pub fn holding_both(a: &ColumnType, b: &ColumnType) -> ColumnType {
    a.widen(b).unwrap_or(if a.is_number() && b.is_number() { ColumnType::Double } else { ColumnType::Text })
}
