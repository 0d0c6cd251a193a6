# One shop of a chain. It mirrors its till, and sends its sales to the head office's Delta Lake tables each hour.
# Every shop has this file, with its own SITE in .env.
sources:
  till: { sqlite: till.db }

flows:
  sales: { source: till, table: sales, key: id, into: raw.sales }
  staff: { source: till, table: staff, key: id, into: local.staff }

lakes:
  hq:
    delta: s3://lake/erp
    site: ${SITE}
    tables: "raw.*"                 # the staff stay here
    options:
      endpoint: https://s3.example.com
      access_key_id: ${LAKE_KEY}
      secret_access_key: ${LAKE_SECRET}

schedules:
  upload: { every: 1h, steps: [sales, staff, { publish: hq }] }
