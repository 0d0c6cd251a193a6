//! How a site's rows are laid out in files. The files' names say it all, so nothing but the lake has to remember it.

use sha2::{Digest, Sha256};

use crate::config::Flow;
use crate::model::{Column, ColumnType, Result};
use crate::sync::plan::slicing::{Sizes, Slice};
use crate::warehouse::query::{LiveRows, Order};

/// An order with fewer can't be cut finely enough.
const LEAST_PLACES: u64 = 200;
const MOST_DATES_TRIED: usize = 4;

#[derive(PartialEq, Eq)]
pub struct Slicing {
    pub order: Order,
    /// Where each slice begins.
    pub starts: Vec<i64>,
}

/// A slice that has rows.
pub struct NamedSlice {
    pub at: usize,
    pub rows: u64,
    /// It changes with the rows.
    pub name: String,
}

/// The orders in which new rows might come last, the likeliest first. The last always does for cutting.
pub fn orders(columns: &[Column], flows: &[&Flow]) -> Vec<Order> {
    let named = |names: &mut dyn Iterator<Item = &String>| -> Vec<&Column> {
        names.filter_map(|name| columns.iter().find(|column| column.name.eq_ignore_ascii_case(name))).collect()
    };
    let key = named(&mut flows.iter().take(1).flat_map(|flow| &flow.key));
    let times = named(&mut flows.iter().take(1).flat_map(|flow| flow.cursor.iter().chain(&flow.window_column)));
    let (texts, numbers): (Vec<&Column>, Vec<&Column>) = match key.is_empty() {
        true => (Vec::new(), columns.iter().take(1).filter(|first| first.ty.is_number()).collect()),
        false => key.iter().partition(|column| column.ty == ColumnType::Text),
    };
    let dates = columns.iter().filter(|column| column.ty == ColumnType::Date || column.ty.is_timestamp());
    // Each flow of a shared table counts its own keys up.
    let likeliest = if flows.len() > 1 { [times, numbers] } else { [numbers, times] };
    let all = likeliest.into_iter().flatten().chain(dates.take(MOST_DATES_TRIED)).chain(texts);
    let hashed: Vec<Column> = if key.is_empty() { columns.to_vec() } else { key.into_iter().cloned().collect() };
    all.filter_map(Order::by).chain([Order::by_hash(&hashed)]).collect()
}

impl Slicing {
    /// That of the files with these names, as far as one of `orders` explains them.
    pub fn of<'a>(names: impl Iterator<Item = &'a str>, orders: &[Order]) -> Self {
        let parsed = |name: &'a str| {
            let (tag, rest) = name.split_once('-')?;
            Some((tag, u64::from_str_radix(rest.split_once('-')?.0, 16).ok()?.cast_signed() ^ i64::MIN))
        };
        let files: Vec<(&str, i64)> = names.filter_map(parsed).collect();
        let slicing = |order: &Order| {
            let own = tag(order);
            let mut starts: Vec<i64> = files.iter().filter(|(tag, _)| *tag == own).map(|(_, start)| *start).collect();
            starts.sort_unstable();
            starts.dedup();
            (!starts.is_empty()).then(|| Self { order: order.clone(), starts })
        };
        orders.iter().find_map(slicing).unwrap_or(Self { order: Order::none(), starts: vec![i64::MIN] })
    }

    /// With slices of the right sizes for the rows as they are now.
    pub fn recut(&self, rows: &LiveRows<'_>, orders: &[Order]) -> Result<Self> {
        let slices = |order: &Order| -> Result<Vec<Slice>> {
            let spans = rows.spans(order, &self.starts)?.into_iter();
            Ok(spans.map(|(at, span)| Slice { start: self.starts[at], span }).collect())
        };
        let (mut order, mut present, bytes_a_row) = (&self.order, slices(&self.order)?, rows.bytes_a_row()?);
        let count = present.iter().map(|slice| slice.span.rows).sum();
        if self.starts.len() == 1 && Sizes::new(count, bytes_a_row, false).is_too_large(count, 0) {
            for tried in orders {
                if tried.is_random || rows.places(tried)? >= LEAST_PLACES.min(count / 2) {
                    (order, present) = (tried, slices(tried)?);
                    break;
                }
            }
        }
        let starts = Sizes::new(count, bytes_a_row, order.is_random).recut(&present, |span| rows.parts(order, span))?;
        Ok(Self { order: order.clone(), starts: if starts.is_empty() { vec![i64::MIN] } else { starts } })
    }

    /// `seed` stands for all else that decides a file's content. Its secret part keeps a name from betraying a row.
    pub fn slices(&self, rows: &LiveRows<'_>, seed: &str) -> Result<Vec<NamedSlice>> {
        let named = |(at, rows, sum): (usize, u64, String)| {
            let digest = hex::encode(&Sha256::digest(format!("{seed} {rows} {sum}"))[..12]);
            let start = (self.starts[at] ^ i64::MIN).cast_unsigned();
            NamedSlice { at, rows, name: format!("{}-{start:016x}-{digest}.parquet", tag(&self.order)) }
        };
        Ok(rows.sums(&self.order, &self.starts)?.into_iter().map(named).collect())
    }
}

fn tag(order: &Order) -> String {
    hex::encode(&Sha256::digest(&order.sql)[..4])
}
