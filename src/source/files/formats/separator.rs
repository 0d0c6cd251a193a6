//! Which character parts the fields of a CSV file.

use std::io::Read;

use crate::config::DecimalMark;
use crate::source::files::spelling::number;

/// The last wins a tie: commas also stand in numbers and names, and the others seldom do.
const SEPARATORS: [u8; 4] = *b",|;\t";
const SAMPLE_BYTES: usize = 64 << 10;

pub fn parser<R: Read>(separator: u8, text: R) -> csv::Reader<R> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).buffer_capacity(64 << 10).from_reader(text)
}

/// The one under which the most rows in a run have the same number of fields.
pub fn find(opening: &str, header_row: Option<u64>) -> u8 {
    // Excel heeds such a first line.
    if let Some([separator]) = opening.lines().next().and_then(|line| line.strip_prefix("sep=")).map(str::as_bytes) {
        return *separator;
    }
    let above = header_row.map_or(0, |row| opening.split_inclusive('\n').take(row as usize - 1).map(str::len).sum());
    let sample = if above < opening.len() { &opening[above..] } else { opening };
    let cut = sample.bytes().skip(SAMPLE_BYTES).position(|byte| byte == b'\n');
    let sample = &sample[..cut.map_or(sample.len(), |cut| SAMPLE_BYTES + cut)];
    let fits = SEPARATORS.into_iter().filter_map(|separator| Some((fit(separator, sample)?, separator)));
    match fits.max_by_key(|(fit, _)| *fit) {
        None | Some((_, b',')) if is_one_column_of_numbers(sample) => b'\t',
        found => found.map_or(b',', |(_, separator)| separator),
    }
}

/// The length and the width of the longest run. `None` if the separator only turns up here and there.
fn fit(separator: u8, sample: &str) -> Option<(usize, usize)> {
    let records = parser(separator, sample.as_bytes()).into_byte_records().flatten();
    let is_filled = |record: &csv::ByteRecord| !record.as_slice().trim_ascii().is_empty();
    let widths: Vec<usize> = records.filter(is_filled).map(|record| record.len()).collect();
    let first = widths.iter().position(|width| *width > 1)?;
    let runs = widths.chunk_by(|a, b| a == b).filter(|run| run[0] > 1);
    let parted = widths.iter().filter(|width| **width > 1).count();
    let is_usual = first == 0 || (parted > 1 && parted * 2 > widths.len() - first);
    runs.map(|run| (run.len(), run[0])).max().filter(|_| is_usual)
}

/// Whether the only commas are decimal ones.
fn is_one_column_of_numbers(sample: &str) -> bool {
    let mut lines = sample.lines().filter(|line| !line.trim().is_empty());
    lines.next().is_some_and(|heading| !heading.contains(','))
        && lines.all(|line| number::read(line, DecimalMark::Comma, &mut String::new()).is_some())
}
