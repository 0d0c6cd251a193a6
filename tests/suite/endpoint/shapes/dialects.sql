-- DuckDB's.
SELECT format('{} and {}', 1, 'b'), format('{:.1f}%', 2.25::DOUBLE + 1), format('{0}%s', 1), format('100%%');
--> 1 and b|3.2%|1%s|100%%
SELECT format(template, 7) FROM (VALUES ('<{}>%s')) v(template);
--> <7>%s
SELECT 'C:\a' LIKE 'C:\a', 'a\b' LIKE 'a\_' ESCAPE '!', '\x00\xFF'::BYTEA, substring('abc' FROM 2), 1.23456::numeric;
--> t|t|\x00ff|bc|1.235
SELECT CAST(10 AS integer) / 60 > 0, CAST(1.25 AS DECIMAL(3, 2)), (SELECT 1 AS float), #1 FROM (VALUES (5));
--> t|1.25|1|5
SELECT [''] IS DISTINCT FROM string_to_array('a', ','), string_to_array('a,b', ',') FROM sales ORDER BY 1, string_to_array('a', ',') LIMIT 1;
--> t|{a,b}
SELECT 'C:\data' LIKE 'C:\%', 'DOM\ana' ILIKE '%\%', '\\srv' LIKE '\\srv', 'a\_b' LIKE 'a\_b';
--> t|t|t|t
SELECT CAST(1234567.89::DOUBLE AS numeric), CAST(0.1 AS float) = 0.1::FLOAT,
    CAST(1.5 AS decimal) * CAST(2 AS decimal) * CAST(2 AS decimal) * CAST(2 AS decimal) = 12;
--> 1234567.890|t|t

-- PostgreSQL's.
SELECT 'a\b' LIKE E'a\\\\b', 'ab' NOT ILIKE 'A\_', 'a_b' LIKE 'a\_b' FROM pg_catalog.pg_class LIMIT 1;
--> t|t|t
SELECT format('%s|%s|%I|%I|%L|%L|100%%', 1.50, NULL, 'plain', 'Odd "one"', 'it''s', NULL);
--> 1.50||plain|"Odd ""one"""|'it''s'|NULL|100%
SELECT format('%2$s %1$s %s', 'a', 'b', 'unused'), format('[%3s][%-3s]', 'é', 'b'), format('{"n": %s}', count(*)) FROM sales;
--> b a b|[  é][b  ]|{"n": 2}
SELECT pg_catalog.format('%s!', format('%I', (SELECT 'select'))), format(E'%s\x21', [1, 2][2]);
--> "select"!|2!
SELECT '\x00ff'::bytea, length('\x'::bytea::VARCHAR), parse_ident('Raw."A.""b"');
--> \x00ff|0|{raw,"A.\"b"}
SELECT doc #> '{a,b/c,1}', doc #>> '{a,none}', btrim('xax', 'x') FROM sales WHERE id = 1;
--> "x"||a
SELECT has_schema_privilege('main', 'create'), has_database_privilege('warehouse', 'connect'), has_column_privilege('sales', 'id', 'update');
--> f|t|f
