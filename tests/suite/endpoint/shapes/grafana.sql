SELECT current_setting('server_version_num')::int/100 = 1500;
--> t
SELECT extversion FROM pg_extension WHERE extname = 'timescaledb';

-- A table on the search path is listed by its bare name.
\set on_path 'quote_ident(table_schema) IN (SELECT CASE WHEN trim(path[n]) = ''"$user"'' THEN user ELSE trim(path[n]) END FROM generate_series(array_lower(string_to_array(current_setting(''search_path''), '',''), 1), array_upper(string_to_array(current_setting(''search_path''), '',''), 1)) as n, string_to_array(current_setting(''search_path''), '','') path)'
SELECT CASE WHEN :on_path THEN '' ELSE quote_ident(table_schema) || '.' END || quote_ident(table_name) AS "table"
FROM information_schema.tables ORDER BY CASE WHEN :on_path THEN 0 ELSE 1 END, 1;
--> sales
--> raw.notes

SELECT quote_ident(column_name) AS "column", data_type FROM information_schema.columns
WHERE CASE WHEN array_length(parse_ident('sales'), 1) = 2 THEN false ELSE table_name = 'sales' AND :on_path END
ORDER BY ordinal_position;
--> id|integer
--> "order"|text
--> "Total"|numeric
--> made|timestamp without time zone
--> doc|json
SELECT column_name FROM information_schema.columns
WHERE quote_ident(table_schema) = (parse_ident('raw.notes'))[1] AND table_name = (parse_ident('raw.notes'))[2];
--> body

-- $__timeGroup, $__timeFilter and $__unixEpochGroup, as they are expanded.
SELECT floor(extract(epoch from made)/300)*300 AS "time", sum("Total"), floor((max(id))/2.592e+06)*2.592e+06
FROM sales WHERE made BETWEEN '2026-03-01T10:02:29.123456789Z' AND '2026-03-02T00:00:00Z' GROUP BY 1 ORDER BY 1;
--> 1772359200.0|1.2345|0.0
