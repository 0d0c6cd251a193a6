-- Version 4.0 keeps only the types whose typreceive has a row in pg_proc.
SELECT s.nspname, t.typname, t.oid, t.typrelid, t.typbasetype,
    CASE WHEN pg_proc.proname = 'array_recv' THEN 'a' ELSE t.typtype END AS type,
    CASE WHEN pg_proc.proname = 'array_recv' THEN t.typelem WHEN t.typtype = 'r' THEN rngsubtype ELSE 0 END AS item
FROM pg_type AS t
JOIN pg_namespace AS s ON (s.oid = t.typnamespace)
JOIN pg_proc ON pg_proc.oid = t.typreceive
LEFT OUTER JOIN pg_class AS c ON (c.oid = t.typrelid)
LEFT OUTER JOIN pg_range ON (pg_range.rngtypid = t.oid)
WHERE (t.typtype IN ('b', 'e') OR c.relkind = 'c') AND t.typname IN ('numeric', '_int4') /* two will do */
ORDER BY item;
--> pg_catalog|numeric|1700|0|0|b|0
--> pg_catalog|_int4|1007|0|0|a|23
SELECT count(*) = (SELECT count(*) FROM pg_type) FROM pg_type t JOIN pg_proc p ON t.typreceive = p.oid;
--> t

-- Later versions nest the query, and version 8 needs the type unknown.
SELECT t.oid, t.typname, t.kind, t.typnotnull, item.oid
FROM (
    SELECT y.oid, typname, typnotnull, typcategory, CASE WHEN proc.proname='array_recv' THEN 'a' ELSE typtype END AS kind,
        CASE WHEN proc.proname='array_recv' THEN typelem
            WHEN typtype='m' THEN (SELECT rngtypid FROM pg_range WHERE rngmultitypid = y.oid) END AS item_oid
    FROM pg_type AS y LEFT JOIN pg_proc AS proc ON proc.oid = y.typreceive
) AS t
LEFT JOIN pg_type AS item ON item.oid = item_oid
WHERE t.typname IN ('unknown', '_text')
ORDER BY CASE WHEN kind = 'a' THEN 1 ELSE 0 END;
--> 705|unknown|p|f|
--> 1009|_text|a|f|25
SELECT t.oid, attname, atttypid FROM pg_type t JOIN pg_attribute ON attrelid = t.typrelid WHERE NOT attisdropped;
SELECT pg_type.oid, enumlabel FROM pg_enum JOIN pg_type ON pg_type.oid=enumtypid ORDER BY oid, enumsortorder;

-- A connection goes back to the pool.
SET TIME ZONE 'Asia/Tokyo';
SET SESSION AUTHORIZATION DEFAULT\;RESET ALL\;CLOSE ALL\;UNLISTEN *\;SELECT 'none held', pg_advisory_unlock_all() IS NULL\;DISCARD SEQUENCES\;DISCARD TEMP;
--> none held|f
SHOW timezone;
--> UTC

-- GetSchema and GetColumnSchema.
SELECT column_name, udt_name, character_set_catalog, character_set_name, collation_catalog
FROM information_schema.columns WHERE table_name = 'notes';
--> body|text|||
SELECT attname, attidentity != '', CASE WHEN atthasdef THEN 'x' END AS default,
    relkind = ANY (ARRAY['v'::"char", 'f'::"char"]) AND pg_column_is_updatable((c.oid)::regclass, attnum, false),
    EXISTS (SELECT * FROM pg_index WHERE indrelid = c.oid AND indisprimary AND attnum = ANY (indkey))
FROM pg_attribute JOIN pg_class c ON c.oid = attrelid WHERE relname = 'notes';
--> body|f||f|f

-- Power BI's navigator.
select character_set_name from INFORMATION_SCHEMA.character_sets;
--> UTF8
select TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE from INFORMATION_SCHEMA.tables order by TABLE_SCHEMA;
--> main|sales|VIEW
--> raw|notes|VIEW
select COLUMN_NAME, ORDINAL_POSITION, IS_NULLABLE, DATA_TYPE from INFORMATION_SCHEMA.columns where TABLE_SCHEMA = 'raw';
--> body|1|YES|text
select k.COLUMN_NAME, r.UNIQUE_CONSTRAINT_NAME
from INFORMATION_SCHEMA.REFERENTIAL_CONSTRAINTS r
inner join INFORMATION_SCHEMA.KEY_COLUMN_USAGE k on r.CONSTRAINT_NAME = k.CONSTRAINT_NAME
inner join INFORMATION_SCHEMA.table_constraints c on c.CONSTRAINT_SCHEMA = k.CONSTRAINT_SCHEMA;
select sum(cast("_"."Total" as decimal)) from (select "$Table"."Total" from "main"."sales" "$Table") "_" limit 4096;
--> 16777218.2345000000
