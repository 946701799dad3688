"""Rows of cells, written in each format that has a grid."""

import csv
import io

import pandas as pd
import xlwt

GRIDS = "csv", "tsv", "txt", "xlsx", "xls", "ods"


def written(format, **sheets):
    """The file's bytes. A text format takes the first sheet."""
    file = io.BytesIO()
    if format == "xls":
        book = xlwt.Workbook()
        for title, rows in sheets.items():
            sheet = book.add_sheet(title)
            for down, row in enumerate(rows):
                for across, cell in enumerate(row):
                    sheet.write(down, across, cell)
        book.save(file)
    elif format in ("xlsx", "ods"):
        with pd.ExcelWriter(file, engine="odf" if format == "ods" else "openpyxl") as book:
            for title, rows in sheets.items():
                table = pd.DataFrame([dict(enumerate(row)) for row in rows])
                table.to_excel(book, sheet_name=title, header=False, index=False)
    else:
        text = io.StringIO()
        csv.writer(text, delimiter="," if format == "csv" else "\t").writerows(*sheets.values())
        file.write(text.getvalue().encode("utf-8-sig"))
    return file.getvalue()
