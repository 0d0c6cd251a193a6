# yaml-language-server: $schema=../schema/config.schema.json
#
# A folder into which people and tills drop files.

sources:
  drop:
    files: inbox

flows:
  # The sheet Plan of each branch's workbook. The header is found below any title.
  budget:
    source: drop
    file: "budget*.xlsx"
    sheet: Plan
    key: [branch, month]

  # A file a day, which is cleared away after a month. Its rows stay.
  tills:
    source: drop
    file: "till-*.csv"
    write: append
    encoding: windows-1252
    decimal: ","
    types:
      day: DATE %d/%m/%Y   # one day's file cannot show whether 03/04 is in March or in April
      barcode: VARCHAR

  # Overlapping exports. Of two rows with one key, that of the file whose name sorts last wins.
  prices:
    source: drop
    file: "prices/*.parquet"
    key: item
    cursor: _file

schedules:
  fresh:
    probe: { source: drop, rule: files, every: 30s }   # fires once changed files have stood still
    steps:
      - { flow: budget, continue_on_error: true }
      - { flow: tills, continue_on_error: true }
      - prices
