SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL READ UNCOMMITTED;
SET SESSION TIMEZONE TO 'Asia/Tokyo';
show timezone;
--> Asia/Tokyo

-- Tables, and what may be done with them.
SELECT "s"."nspname", "c"."relname", "d"."description", NULLIF("stat"."n_live_tup", 0)
FROM "pg_catalog"."pg_class" AS "c"
INNER JOIN "pg_catalog"."pg_namespace" AS "s" ON "c"."relnamespace" = "s"."oid"
LEFT JOIN "pg_catalog"."pg_description" AS "d" ON ("c"."oid" = "d"."objoid") AND ("d"."classoid" = 'pg_class'::regclass)
LEFT JOIN "pg_stat_user_tables" AS "stat" ON "c"."relname" = "stat"."relname"
WHERE ("s"."nspname" !~ '^pg_') AND c.relkind in ('r', 'v') ORDER BY 1;
--> main|sales||
--> raw|notes||
select NULL as role, name as table, pg_catalog.has_any_column_privilege(current_user, name, 'select') as select,
    pg_catalog.has_any_column_privilege(current_user, name, 'update') as update,
    pg_catalog.has_table_privilege(current_user, name, 'delete') as delete
from (select schemaname, tablename as name from pg_catalog.pg_tables
    union select schemaname, viewname from pg_catalog.pg_views
    union select schemaname, matviewname from pg_catalog.pg_matviews) t
where schemaname = 'raw' and pg_catalog.has_schema_privilege(current_user, schemaname, 'usage');
--> |notes|t|f|f
SELECT TRUE AS "_" FROM "main"."sales" WHERE 1 <> 1 LIMIT 0;

-- Fields, keys and enums.
SELECT "c"."column_name",
    CASE WHEN "c"."udt_schema" IN ('public', 'pg_catalog') THEN FORMAT('%s', "c"."udt_name")
        ELSE FORMAT('"%s"."%s"', "c"."udt_schema", "c"."udt_name") END,
    "k"."column_name" IS NOT NULL,
    COL_DESCRIPTION(CAST(CAST(FORMAT('%I.%I', CAST("c"."table_schema" AS TEXT), CAST("c"."table_name" AS TEXT))
        AS REGCLASS) AS OID), "c"."ordinal_position"),
    "is_identity" <> 'NO' OR "is_generated" = 'ALWAYS'
FROM "information_schema"."columns" AS "c"
LEFT JOIN "information_schema"."key_column_usage" AS "k" ON "c"."column_name" = "k"."column_name"
WHERE c.table_schema !~ '^information_schema|pg_' AND "c"."ordinal_position" > 2 ORDER BY "c"."ordinal_position";
--> Total|numeric|f||f
--> made|timestamp|f||f
--> doc|json|f||f
SELECT "a"."attname" FROM "pg_constraint" AS "c" JOIN "pg_attribute" AS "a" ON "c"."conrelid" = "a"."attrelid"
WHERE "c"."contype" = 'f'::char AND "a"."attnum" = ANY(c.conkey);
SELECT typname FROM pg_type t WHERE t.oid IN (SELECT DISTINCT enumtypid FROM pg_enum e);

-- Questions. A string in parentheses stands where a parameter would.
SELECT CAST(DATE_TRUNC('week', "main"."sales"."made" + INTERVAL '1 day') + INTERVAL '-1 day' AS date), COUNT(*),
    CAST(extract(dow from MIN("made")) AS integer) + 1, PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY "id")
FROM "main"."sales" WHERE "made" < NOW() + INTERVAL '1000 year' GROUP BY 1 ORDER BY 1 ASC LIMIT 1;
--> 2026-03-01|1|1|1.0
SELECT "id" FROM "sales" WHERE LOWER("order") LIKE ('a\_1%') OR "order" LIKE '%50\%';
--> 1
SELECT CAST("Total" AS float) / NULLIF(CAST(2 AS DOUBLE PRECISION), 0.0) FROM "sales" WHERE "id" = 2;
--> 8388608.5
SELECT (CAST(MAX("made") AS DATE) - CAST(MIN("made") AS DATE)) / 7,
    CAST(TRUNC(extract(epoch from MAX("made")) - extract(epoch from MIN("made"))) AS integer) / 3600 FROM "sales";
--> 1|240
SELECT substring("order" FROM ('[0-9]+%')), substring("order" FROM '[(a](.)'), SUBSTRING("order", 1, 2)
FROM "sales" ORDER BY "id";
--> 50%|_|a_
--> |b|ab
SELECT ("sales"."doc"#>> (array[('a'), ('b/c'), 0]::text[]))::decimal, ("doc"#>> array['a', 'b/c', 1]::text[])::text
FROM "sales" WHERE ("doc"#>> (array['a', 'b/c', 0]::text[]))::double precision > 1;
--> 1.2345600000|x
SELECT TO_TIMESTAMP(CONVERT_FROM('20260301101112'::bytea, 'UTF8'), 'YYYYMMDDHH24MISS'), TO_TIMESTAMP(0);
--> 2026-03-01 10:11:12+09|1970-01-01 09:00:00+09
