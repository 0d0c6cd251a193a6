//! xlsx, xls and ods: opening a workbook, and choosing its sheet.

use std::fs::File;
use std::io::BufReader;

use calamine::{
    Data, DataRef, Dimensions, OdsError, Reader, SheetType, SheetVisible, Sheets, Xls, XlsError, XlsOptions, XlsxError,
};

use super::archive;
use super::sheet::SheetRows;
use crate::model::words::sample;
use crate::model::{Error, Result, find_name};
use crate::source::files::listing::{Format, Listed};
use crate::source::files::row::EachRow;

/// An xls file is held in memory whole, empty cells included.
const MOST_XLS_CELLS: usize = 20_000_000;

struct Workbook {
    sheets: Sheets<BufReader<File>>,
    /// Its writer calculates nothing, and may have stored a zero in place of each result.
    awaits_calculation: bool,
}

/// Reads the named sheet, or else the first that is visible and has cells. Gives warnings.
pub fn read(file: &Listed, sheet: Option<&str>, each: EachRow<'_>) -> Result<Vec<String>> {
    let mut workbook = Workbook::open(file)?;
    let names = match sheet {
        Some(sheet) => {
            let mut names = workbook.sheets.sheet_names();
            vec![names.swap_remove(find_name("sheet", sheet, &names)?)]
        }
        None => workbook.sheets_with_cells()?,
    };
    let Some((name, others)) = names.split_first() else { return Ok(Vec::new()) };
    let mut rows = SheetRows::new(&workbook.merged_cells(name)?, each);
    workbook.read_cells(name, &mut rows)?;
    rows.finish()?;
    let warning =
        format!("{}: the sheet {name} was read, and not {}; choose with `sheet`", file.name, sample(others, 5));
    Ok(Vec::from_iter((!others.is_empty()).then_some(warning)))
}

/// The visible ones.
pub fn sheets_with_cells(file: &Listed) -> Result<Vec<String>> {
    Workbook::open(file)
        .and_then(|mut workbook| workbook.sheets_with_cells())
        .map_err(|error| error.context(&file.name))
}

impl Workbook {
    fn open(file: &Listed) -> Result<Self> {
        let reader = BufReader::new(file.open()?);
        let awaits_calculation = file.format != Format::Xls && archive::check(file)?;
        let sheets = match file.format {
            Format::Xls => {
                let mut options = XlsOptions::default();
                options.max_cells = MOST_XLS_CELLS;
                Sheets::Xls(Xls::new_with_options(reader, options).map_err(unreadable)?)
            }
            Format::Ods => Sheets::Ods(Reader::new(reader).map_err(unreadable::<OdsError>)?),
            _ => Sheets::Xlsx(Reader::new(reader).map_err(unreadable::<XlsxError>)?),
        };
        Ok(Self { sheets, awaits_calculation })
    }

    fn sheets_with_cells(&mut self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for sheet in self.sheets.sheets_metadata().to_vec() {
            if sheet.typ == SheetType::WorkSheet
                && sheet.visible == SheetVisible::Visible
                && self.has_cells(&sheet.name)?
            {
                names.push(sheet.name);
            }
        }
        Ok(names)
    }

    fn has_cells(&mut self, sheet: &str) -> Result<bool> {
        let Sheets::Xlsx(workbook) = &mut self.sheets else {
            return Ok(self.sheets.worksheet_range(sheet).map_err(unreadable)?.used_cells().next().is_some());
        };
        let mut cells = workbook.worksheet_cells_reader(sheet).map_err(unreadable)?;
        while let Some(cell) = cells.next_cell().map_err(unreadable)? {
            if *cell.get_value() != DataRef::Empty {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn merged_cells(&mut self, sheet: &str) -> Result<Vec<Dimensions>> {
        match &mut self.sheets {
            Sheets::Xlsx(workbook) => workbook.merge_cells_by_sheet_name(sheet).map_err(unreadable),
            Sheets::Xls(workbook) => workbook.merge_cells_by_sheet_name(sheet).map_err(unreadable),
            _ => Ok(Vec::new()),
        }
    }

    fn read_cells(&mut self, sheet: &str, rows: &mut SheetRows<'_>) -> Result<()> {
        if let Sheets::Xlsx(workbook) = &mut self.sheets {
            let mut cells = workbook.worksheet_cells_reader(sheet).map_err(unreadable)?;
            let mut are_zeros = None;
            while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(unreadable)? {
                if cell.formula.is_some() {
                    *are_zeros.get_or_insert(true) &= is_zero(&cell.value);
                }
                rows.take(cell.pos, &cell.value.into(), cell.formula.is_some())?;
            }
            return if self.awaits_calculation && are_zeros == Some(true) { Err(uncalculated()) } else { Ok(()) };
        }
        let values = self.sheets.worksheet_range(sheet).map_err(unreadable)?;
        let formulas = self.sheets.worksheet_formula(sheet).map_err(unreadable)?;
        let place = |start: Option<(u32, u32)>, row: usize, column: usize| {
            start.map_or((0, 0), |(top, left)| (top + row as u32, left + column as u32))
        };
        // In these formats a formula that gives "" looks like one with no result, so only all of them together tell.
        let mut places = formulas.used_cells().map(|(row, column, _)| place(formulas.start(), row, column)).peekable();
        if places.peek().is_some()
            && places.all(|place| values.get_value(place).is_none_or(|value| *value == Data::Empty))
        {
            return Err(uncalculated());
        }
        values
            .used_cells()
            .try_for_each(|(row, column, value)| rows.take(place(values.start(), row, column), value, false))
    }
}

fn is_zero(value: &DataRef<'_>) -> bool {
    match value {
        DataRef::DateTime(serial) => serial.as_f64() == 0.0,
        value => *value == DataRef::Float(0.0),
    }
}

fn uncalculated() -> Error {
    Error::failed("its formulas have no stored results").hint("open it in a spreadsheet, recalculate it, and save it")
}

fn unreadable<E: Into<calamine::Error>>(error: E) -> Error {
    use calamine::Error::{Ods, Xls, Xlsx};
    match error.into() {
        Xlsx(XlsxError::Password) | Xls(XlsError::Password) | Ods(OdsError::Password) => {
            Error::failed("it is protected by a password").hint("save a copy without one")
        }
        error => Error::failed(format!("cannot read it as a workbook: {error}"))
            .hint("it may be cut short, or of another format than its name says"),
    }
}
