-- Stand-ins for PostgreSQL's functions that need no catalog. A definition may use only those above it.

-- Views of every schema count as visible, so that psql's \d lists them all.
CREATE TEMP MACRO pg_table_is_visible(_table) AS true;
CREATE TEMP MACRO pg_table_size(_table) AS 0::BIGINT;
CREATE TEMP MACRO pg_total_relation_size(_table) AS 0::BIGINT;

CREATE TEMP MACRO has_table_privilege
    (_table, _privilege) AS _privilege ILIKE '%select%',
    (_role, _table, _privilege) AS _privilege ILIKE '%select%';

CREATE TEMP MACRO has_any_column_privilege
    (_table, _privilege) AS _privilege ILIKE '%select%',
    (_role, _table, _privilege) AS _privilege ILIKE '%select%';

CREATE TEMP MACRO has_column_privilege
    (_table, _column, _privilege) AS _privilege ILIKE '%select%',
    (_role, _table, _column, _privilege) AS _privilege ILIKE '%select%';

CREATE TEMP MACRO has_schema_privilege
    (_schema, _privilege) AS _privilege ILIKE '%usage%',
    (_role, _schema, _privilege) AS _privilege ILIKE '%usage%';

CREATE TEMP MACRO has_database_privilege
    (_database, _privilege) AS _privilege ILIKE '%connect%',
    (_role, _database, _privilege) AS _privilege ILIKE '%connect%';

CREATE TEMP MACRO pg_column_is_updatable(_table, _column, _with_triggers) AS false;

CREATE TEMP MACRO obj_description
    (_object) AS NULL::VARCHAR,
    (_object, _catalog) AS NULL::VARCHAR;

CREATE TEMP MACRO col_description(_table, _column) AS NULL::VARCHAR;

CREATE TEMP MACRO pg_get_expr
    (_expression, _table) AS NULL::VARCHAR,
    (_expression, _table, _pretty) AS NULL::VARCHAR;

CREATE TEMP MACRO pg_get_indexdef
    (_index) AS NULL::VARCHAR,
    (_index, _column, _pretty) AS NULL::VARCHAR;

CREATE TEMP MACRO pg_get_function_arguments(_function) AS NULL::VARCHAR;
CREATE TEMP MACRO pg_get_function_result(_function) AS NULL::VARCHAR;
CREATE TEMP MACRO pg_get_partkeydef(_table) AS NULL::VARCHAR;
CREATE TEMP MACRO pg_get_serial_sequence(_table, _column) AS NULL::VARCHAR;
CREATE TEMP MACRO pg_get_keywords() AS TABLE SELECT keyword_name AS word FROM duckdb_keywords();

-- Arrays and text.

CREATE TEMP MACRO array_lower(_list, _dimension) AS if(len(_list) > 0, 1, NULL);
CREATE TEMP MACRO array_upper(_list, _dimension) AS nullif(len(_list), 0);

CREATE TEMP MACRO btrim
    (_text) AS trim(_text),
    (_text, _characters) AS trim(_text, _characters);

CREATE TEMP MACRO convert_from(_bytes, _encoding) AS
    if(upper(_encoding) IN ('UTF8', 'UTF-8'), decode(_bytes), error('convert_from() reads only UTF8'));

-- The keywords are those of the SQL that the name will stand in, which is DuckDB's.
CREATE TEMP TABLE _pg_keywords AS SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved';

CREATE TEMP MACRO quote_ident(_name) AS
    if(regexp_full_match(_name, '[a-z_][a-z0-9_]*')
            AND NOT list_contains((SELECT list(keyword_name) FROM _pg_keywords), _name),
        _name, '"' || replace(_name, '"', '""') || '"');

CREATE TEMP MACRO quote_literal(_value) AS '''' || replace(_value::VARCHAR, '''', '''''') || '''';
CREATE TEMP MACRO quote_nullable(_value) AS coalesce(quote_literal(_value), 'NULL');

CREATE TEMP MACRO parse_ident(_name) AS list_transform(regexp_extract_all(_name, '("[^"]*")+|[^".\s]+'),
    lambda _part: if(starts_with(_part, '"'), replace(_part[2:-2], '""', '"'), lower(_part)));

-- What format.rs and expressions.rs write.

CREATE TEMP MACRO _pg_identifier(_name) AS
    coalesce(quote_ident(_name::VARCHAR), error('format() cannot write NULL as a name'));

CREATE TEMP MACRO _pg_computed_template(_template) AS
    if(regexp_matches(_template, '%[-0-9$]*[sIL]') AND NOT regexp_matches(_template, '\{[0-9]*[}:]'),
        error('format() fills %s, %I and %L only in a template that is a plain string; elsewhere use {}'), _template);

CREATE TEMP MACRO _pg_pointer(_path) AS list_aggregate(
    list_transform(_path, lambda _step: '/' || replace(replace(_step::VARCHAR, '~', '~0'), '/', '~1')), 'string_agg', '');
