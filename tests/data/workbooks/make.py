"""Makes the workbooks beside it. It needs Debian's python3-xlsxwriter, python3-uno and libreoffice-calc.

XlsxWriter writes those named `excel-*`, in Excel's layout. LibreOffice calculates and saves the others.
"""

import subprocess
import tempfile
import time
from datetime import date, datetime
from pathlib import Path

import uno
import xlsxwriter
from com.sun.star.beans import NamedValue, PropertyValue
from com.sun.star.connection import NoConnectException

HERE = Path(__file__).resolve().parent
FILTERS = {"xlsx": "Calc MS Excel 2007 XML", "xls": "MS Excel 97", "ods": "calc8"}
ROWS = {
    5: ["São Paulo", "007", date(2026, 3, 1), datetime(2026, 3, 1, 14, 30, 5), 3, 1.1, True, "a", "b", "x"],
    6: ["Lisboa", 12, date(1999, 12, 31), datetime(2026, 3, 2, 23, 59, 59), "10", 2.25, False, "c", None, None],
    8: ["Porto", "0450", date(2024, 2, 29), datetime(2026, 3, 3), 1, -0.5, True, None, "d", "y"],
}


def plan(book):
    sheet = book.add_worksheet("Plan")
    day, moment = (book.add_format({"num_format": code}) for code in [14, "dd/mm/yyyy hh:mm:ss"])
    sheet.merge_range("B1:L1", "Budget 2026", book.add_format({"bold": True}))
    sheet.write_row("B2", ["Printed:", "1 March"])
    sheet.merge_range("D3:E3", "When", day)
    sheet.merge_range("F3:G3", "How much", day)
    sheet.write_row("B4", ["Branch", "Code", "Day", "At", "Units", "Unit\nprice", "Open", "Note", "note", None, "Value"])
    for row, cells in ROWS.items():
        for column, cell in enumerate(cells, 1):
            sheet.write(row - 1, column, cell, {date: day, datetime: moment}.get(type(cell)))
        sheet.write_formula(f"L{row}", f"=F{row}*G{row}", None, int(cells[4]) * cells[5])
    sheet.write("B9", "Total")
    sheet.write_formula("L9", "=SUM(L5:L8)", None, 25.3)
    sheet.write("B11", "* Prices are net of tax")


def budget(name, **options):
    with xlsxwriter.Workbook(HERE / name, options) as book:
        hidden = book.add_worksheet("Lists")
        hidden.write_column("A1", ["unit", "box"])
        plan(book)
        book.get_worksheet_by_name("Plan").activate()
        hidden.hide()
        faults = book.add_worksheet("Faults")
        for row, cells in enumerate([["id", "rate"], [1, 0.5], [2], [3, 1.5]]):
            faults.write_row(row, 0, cells)
        faults.write_formula("B3", "=NA()", None, "#N/A")
        merged = book.add_worksheet("Merged")
        merged.write_row("A1", ["branch", "units"])
        merged.merge_range("A2:A3", "north", book.add_format())
        merged.write_column("B2", [1, 2, 4])
        book.add_worksheet("Empty")


def uncalculated(name, result):
    with xlsxwriter.Workbook(HERE / name) as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["id", "twice"])
        sheet.write("A2", 4)
        sheet.write_formula("B2", "=A2*2", None, result)


def planted(name):
    with xlsxwriter.Workbook(HERE / name) as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate([["id", "Tax", "units"], [1, "Hv2~mB58jdRt", 1], [2, 10, 1], [3, 11, 1]]):
            sheet.write_row(row, 0, cells)


def save_again(desktop, source, target, **more):
    def properties(**values):
        return [PropertyValue(Name=name, Value=value) for name, value in values.items()]

    book = desktop.loadComponentFromURL((HERE / source).as_uri(), "_blank", 0, properties(Hidden=True))
    book.calculateAll()
    book.storeToURL((HERE / target).as_uri(), properties(FilterName=FILTERS[target.split(".")[1]], **more))
    book.close(True)


def lock(extension):
    if extension != "xlsx":
        return {"Password": "secret"}
    values = (NamedValue("OOXPassword", "secret"), NamedValue("CryptoType", "Standard"))
    return {"EncryptionData": uno.Any("[]com.sun.star.beans.NamedValue", values)}


def connect(pipe):
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", local)
    for _ in range(240):
        try:
            office = resolver.resolve(f"uno:{pipe};StarOffice.ComponentContext")
            return office.ServiceManager.createInstanceWithContext("com.sun.star.frame.Desktop", office)
        except NoConnectException:
            time.sleep(0.5)
    raise TimeoutError("LibreOffice did not start")


def main():
    budget("excel-1900.xlsx")
    budget("excel-1904.xlsx", date_1904=True)
    planted("excel-planted.xlsx")
    # Programs that calculate nothing store no result, as openpyxl does, or a zero, as XlsxWriter does.
    uncalculated("excel-no-result.xlsx", "")
    uncalculated("excel-zero-result.xlsx", 0)
    with tempfile.TemporaryDirectory() as profile:
        pipe = f"pipe,name={Path(profile).name};urp"
        command = ["soffice", "--headless", f"--accept={pipe}", f"-env:UserInstallation={Path(profile).as_uri()}"]
        with subprocess.Popen(command):
            desktop = connect(pipe)
            try:
                for extension in FILTERS:
                    save_again(desktop, "excel-1900.xlsx", f"libre-1900.{extension}")
                    save_again(desktop, "excel-1904.xlsx", f"libre-1904.{extension}")
                    save_again(desktop, "excel-zero-result.xlsx", f"locked.{extension}", **lock(extension))
            finally:
                desktop.terminate()


main()
